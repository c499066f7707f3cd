// The mod: /tm, /tm-pane, the status entry and toasts. The binary words and decides everything; this only shows it.
/** @import { CommandRunResult, EngineInterface as Engine, Register } from 'claude-code' */
/** @import { Feed } from './draw.js' */
import { drawAnswer, drawPane } from './draw.js'

const PANE = 'timeline'
const PANE_COLUMNS = 80
const ANSWER_MARGIN = 4
const POLL_MS = 500
const SWITCH_AFTER_MS = 100
const TOAST_MS = 12_000
const LONGEST_RUN_MS = 600_000
/** The launcher's exit code while the first build runs. */
const BUILDING = 75
/** Origins that are the user's own words: the prompt box and Remote Control. */
const TYPED = ['composer', 'bridge']
/** Without an answer to a failure, the hook would run the command a second time. @type {CommandRunResult} */
const SLASH_FAILED = { text: '/tm failed. Run `tm status` in a terminal.', isTextDisplayOnly: true }

/** @type {Feed} */
let feed = { status: '', rows: [], toasts: [], cursor: '', watch: [] }
let feedSession = ''
/** What `feed` was read from. While that stays the same, no process is started. */
let feedInputs = ''
let refreshing = false
let paneSize = { columns: PANE_COLUMNS, rows: 1 }
/** The width that the pane takes from the conversation, its border included. */
let dockColumns = 0
/** Each /tm of this run, by the id of its row in the conversation. @type {Map<string, {args: string, text: string}>} */
const answers = new Map()

/**
 * Runs hooks/launch where the session is, or at its root if that folder was deleted. It never rejects.
 * @param {Engine} $
 * @param {string[]} args
 */
async function launch($, args) {
  try {
    const here = await $.session.cwd()
    return await $.process.run([`${$.plugin.root}/hooks/launch`, ...args], {
      cwd: (await $.fs.exists(here)) ? here : await $.session.root(),
      env: await $.process.hookEnv(),
      timeoutMs: LONGEST_RUN_MS,
    })
  } catch (error) {
    return { exitCode: 1, stdout: '', stderr: `tm did not run: ${error}` }
  }
}

/**
 * @param {Engine} $
 * @param {string} path
 */
async function fileStamp($, path) {
  if (!(await $.fs.exists(path))) return null
  const { size, mtimeMs } = await $.fs.stat(path)
  return [size, mtimeMs]
}

/**
 * Shows a line of the launcher's or an error in place of the feed, so that old news never passes for new.
 * @param {Engine} $
 * @param {string} text
 */
function showTrouble($, text) {
  const status = text.trim().split('\n')[0]?.replace(/^timemachine is /, '') || 'tm feed gave no answer'
  feed = { ...feed, status, rows: [{ text: status, tone: 'warn' }] }
  $.ui.status(status)
  $.ui.invalidate('ui.render')
}

/**
 * Reads the feed again if anything that it depends on has changed.
 * @param {Engine} $
 */
async function refresh($) {
  const session = await $.session.id()
  // Files are looked at before the feed is read, so a write in between is caught the next time.
  const stamps = await Promise.all(feed.watch.map(path => fileStamp($, path)))
  const inputs = JSON.stringify([session, await $.session.cwd(), paneSize, feed.watch, stamps])
  if (inputs === feedInputs) return
  feedInputs = inputs

  const args = ['run', 'feed', '--session', session, '--columns', `${paneSize.columns}`, '--rows', `${paneSize.rows}`]
  if (session === feedSession && feed.cursor) args.push('--after', feed.cursor)
  let run = await launch($, args)
  if (run.exitCode === BUILDING) {
    showTrouble($, 'building its binary, once; the first change to a file waits for it')
    await launch($, ['build'])
    run = await launch($, args)
  }
  if (run.exitCode !== 0) return showTrouble($, run.stderr)

  const fresh = JSON.parse(run.stdout)
  feed = { ...fresh, rows: fresh.rows ?? [], toasts: fresh.toasts ?? [], watch: fresh.watch ?? [] }
  feedSession = session
  $.ui.status(feed.status)
  $.ui.invalidate('ui.render')
  for (const toast of feed.toasts) $.ui.toast(toast, { timeoutMs: TOAST_MS })
}

/** @param {Engine} $ */
async function poll($) {
  if (refreshing) return
  refreshing = true
  try {
    await refresh($)
  } catch (error) {
    showTrouble($, `tm feed: ${error}`)
  } finally {
    refreshing = false
  }
}

/**
 * Puts an answer in the conversation. Text returned from a command would leave a trace in the next
 * model request; a placed row and log lines leave none.
 * @param {Engine} $
 * @param {string} args
 * @param {string} text
 */
async function showAnswer($, args, text) {
  const id = `answer-${answers.size}`
  answers.set(id, { args, text })
  try {
    if ((await $.ui.place({ id })).isPlaced) return
  } catch {
    // This client cannot place rows.
  }
  for (const line of text.split('\n')) $.ui.log(line)
}

/**
 * Goes on in a cut copy of the conversation, with the message that was cut off ready to be sent again.
 * @param {Engine} $
 * @param {{session: string, message?: string}} copy
 */
async function switchTo($, { session, message }) {
  await $.command.run({ command: 'resume', args: session })
  if (message) await $.prompt.fill({ text: message })
  $.ui.toast('The files and the conversation are taken back. /tm redo brings back the files.', { timeoutMs: TOAST_MS })
}

/** @type {Register} */
export const register = on => {
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'tm-pane', description: 'Open or close the live timeline', immediate: true })
    if (e.isInteractive) $.clock.every(POLL_MS, () => poll($))
    return next(e)
  })

  // A turn can change what no watched file shows: it may run `git init`, or the binary may have appeared.
  on('turn.complete', ($, e, next) => {
    feedInputs = ''
    return next(e)
  })

  // /tm is declared by commands/tm.md, so that `tm hook` can answer it where no mod is loaded.
  on('command.run', { command: 'timemachine:tm' }, async ($, e, next) => {
    // A headless run shows only returned text, which leaves a trace in the next request. The hook's answer leaves none.
    if (e.origin.kind === 'sdk') return next(e)
    if (!TYPED.includes(e.origin.kind)) {
      $.ui.log('/tm runs only when you type it.')
      return {}
    }
    const columns = e.presentation.columns - dockColumns - ANSWER_MARGIN
    const session = await $.session.id()
    const run = await launch($, ['run', 'slash', '--session', session, '--columns', `${columns}`, '--', e.args])
    feedInputs = ''
    const switches = run.exitCode === 0 && run.stderr.startsWith('{')
    await showAnswer($, e.args, (run.stdout + (switches ? '' : run.stderr)).trimEnd())
    // A command cannot run another while it is being answered.
    if (switches) $.clock.after(SWITCH_AFTER_MS, () => switchTo($, JSON.parse(run.stderr)))
    return {}
  }).catch(() => SLASH_FAILED)

  on('command.run', { command: 'tm-pane' }, async $ => {
    if ((await $.ui.panes()).some(pane => pane.id === PANE && pane.isShown)) await $.ui.close({ id: PANE })
    else await $.ui.open({ id: PANE, title: 'Timeline', columns: PANE_COLUMNS })
    return {}
  })

  on('ui.render', { component: 'Pane' }, ($, e, next) => {
    if (e.requestId !== PANE) return next(e)
    const { tree, room } = drawPane($.ui.resolve(e), e.props, feed)
    paneSize = room
    dockColumns = e.props.placement === 'dock' ? e.props.bodyColumns + 1 : 0
    return tree
  })

  on('ui.close', { id: PANE }, ($, e, next) => {
    dockColumns = 0
    return next(e)
  })

  on('ui.render', { component: 'Placed' }, ($, e, next) => {
    const answer = e.props.plugin === $.plugin.name && answers.get(e.props.id)
    return answer ? drawAnswer($.ui.resolve(e), answer) : next(e)
  })
}
