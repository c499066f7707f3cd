// Whatever changes something shows its plan first, and is refused if that plan is no longer the one.
/** @import { FileChange, LeftOut } from './api.js' */
/** @import { Child } from './dom.js' */
import { post } from './api.js'
import { button, byId, count, el, failure, fill } from './dom.js'
import { verdictBadge } from './marks.js'

/**
 * @param {string} title
 * @param {Child[]} body
 * @param {...Child} buttons
 */
export function openDialog(title, body, ...buttons) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('dialog'))
  const close = button(buttons.some(b => b instanceof HTMLElement && b.matches('.primary')) ? 'Cancel' : 'Close', () => dialog.close())
  fill(dialog, el('h2', {}, title), body, el('div.bar', {}, close, buttons))
  if (!dialog.open) dialog.showModal()
  close.focus()
}

/**
 * @param {{files: FileChange[], skipped: LeftOut[], uncertain: string[], notes: string[], applied: boolean}} result
 */
function describeFiles({ files, skipped, uncertain, notes, applied }) {
  const most = 500
  /** @type {Record<string, string[]>} */
  const verbs = { created: ['good', 'bring back', 'restored'], changed: ['warn', 'overwrite', 'rewrote'], deleted: ['bad', 'delete', 'deleted'] }
  return [
    el('p', {}, files.length ? `${count(files.length, 'file')} ${applied ? 'changed.' : 'would change. The present state is saved first.'}` : 'No file needs to change.'),
    el('ul.mono', {}, files.slice(0, most).map(({ path, change }) => el('li', {}, el(`span.${verbs[change]?.[0]}`, {}, `${verbs[change]?.[applied ? 2 : 1]} `), path))),
    files.length > most && el('p.dim', {}, `and ${files.length - most} more`),
    skipped.length > 0 && el('p.notice.warn', {}, `Cannot be brought back: ${skipped.map(left => `${left.path} (${left.reason})`).join(', ')}`),
    uncertain.length > 0 && el('p.notice.warn', {}, `Someone other than the agent may have changed ${uncertain.join(', ')}.`),
    ...notes.map(note => el('p.notice.warn', {}, note)),
  ]
}

/** @param {any} result the JSON of any command that the page can run */
function describe(result) {
  if (result.files) return describeFiles(result)
  if (result.verdict) {
    return [
      el('p', {}, verdictBadge(result.verdict), ` ${result.reason ?? ''}`),
      el('p.dim', {}, `${result.seconds.toFixed(1)} s, isolation: ${result.isolation} (weaker than a container), network ${result.network}`),
      result.leftOut.length > 0 && el('p.dim', {}, `Left out: ${result.leftOut.map((/** @type {LeftOut} */ left) => left.path).join(', ')}`),
      result.output && el('pre', {}, result.output),
      result.next && el('p', {}, result.next),
    ]
  }
  if (result.resume) {
    return [el('p', {}, 'Go on with:'), el('pre', {}, result.resume), result.message && el('p', {}, 'The message to send again:'), result.message && el('pre', {}, result.message)]
  }
  return [el('p', {}, result.about), result.check && el('pre', {}, [result.check.setup, result.check.command].filter(Boolean).join('\n'))]
}

/**
 * @param {string} title
 * @param {string} route
 * @param {Record<string, unknown>} body
 * @param {boolean} [atOnce] for what loses nothing and needs no plan
 * @returns {Promise<void>}
 */
export async function propose(title, route, body, atOnce = false) {
  try {
    openDialog(title, [el('p.dim', {}, body.plan ? 'Working…' : 'Making a plan…')])
    const result = await post(route, body)
    const go = () => propose(title, route, { ...body, plan: result.plan })
    if (result.plan && !body.plan) {
      if (atOnce) return go()
      return openDialog(title, describe(result), result.files?.length !== 0 && button('Go ahead', go, 'primary'))
    }
    dispatchEvent(new Event('changed'))
    const takeBack = () => (result.backup ? propose('Put the conversation back', 'chat-restore', { backup: result.backup, force: body.force }) : propose('Take it back', 'redo', {}))
    openDialog(title, describe(result), (result.backup || (result.applied && route !== 'redo')) && button('Take this back', takeBack))
  } catch (error) {
    const running = String(error).includes('possibly running')
    openDialog(title, [failure(error)],
      body.plan && !running ? button('Make a new plan', () => propose(title, route, { ...body, plan: '' })) : null,
      running && button('I have quit the agent', () => propose(title, route, { ...body, plan: '', force: true }, atOnce)))
  }
}
