// The views beside the files: the conversation, and runs compared.
/** @import { Run, Session, Timeline } from '../types.js' */
import { get } from './api.js'
import { age, button, count, el, empty, href, place, preference } from './dom.js'
import { verdictBadge } from './marks.js'
import { propose } from './plans.js'

/**
 * @param {string} session
 * @param {number} earlier how many more than usual to show
 */
export async function chatView(session, earlier) {
  const usual = Number(preference('messages')) || 10
  const [chat, { backups }] = await Promise.all([
    get('chat', { session, last: String(usual + earlier) }),
    get('backups', { session }),
  ])
  const setUsual = (/** @type {Event} */ event) => {
    preference(
      'messages',
      String(Math.max(1, Math.floor(Number(/** @type {HTMLInputElement} */ (event.target).value)))),
    )
    dispatchEvent(new Event('redraw'))
  }
  const message = (/** @type {(typeof chat.messages)[0]} */ { k, text, time }) => {
    const body = { session, message: String(k) }
    return el(
      'div.card',
      {},
      el(
        'div.bar',
        {},
        el('b', {}, `Message ${k}`),
        el('span.dim.grow', {}, time && age(time)),
        k > 1
          ? [
              button('Rewind to here', () => propose(`Rewind to before message ${k}`, 'chat-rewind', body)),
              button('Fork from here', () => propose(`Fork from before message ${k}`, 'chat-fork', body)),
            ]
          : el('span.dim', {}, 'To go back before it, start a new session'),
      ),
      el('p.said', {}, text),
    )
  }
  const hidden = chat.count - chat.messages.length
  return [
    el(
      'div.bar',
      {},
      el('h2.grow', {}, 'Conversation'),
      el('label.dim', {}, 'Show the last ', el('input', { type: 'number', min: 1, value: usual, change: setUsual })),
    ),
    el('p.dim', {}, 'These change only what the agent remembers, not your files.'),
    chat.running &&
      el('p.notice.warn', {}, 'This session is possibly running. Quit the agent before you rewind it; a fork is safe.'),
    hidden > 0 &&
      el('a.button', { href: href({ view: 'chat', earlier: earlier + usual }) }, `Show earlier (${hidden})`),
    ...chat.messages.map(message),
    backups.length > 0 && el('h3', {}, 'Backups, kept for 30 days'),
    ...backups.map(({ id, time, messages }) =>
      el(
        'div.bar',
        {},
        el('span.grow', {}, `${count(messages, 'message')}, ${age(time)}`),
        button('Restore', () => propose('Restore the conversation', 'chat-restore', { backup: id }, true)),
      ),
    ),
  ]
}

/**
 * @param {Timeline} timeline
 * @param {Session[]} sessions
 */
export async function runsView(timeline, sessions) {
  const { forks } = await get('forks')
  /** @type {Map<string, string>} */
  const labels = new Map()
  for (const { name } of forks) labels.set(name, `fork ${name}`)
  for (const { branch } of timeline.steps) if (branch) labels.set(`${timeline.session}:${branch}`, `branch ${branch}`)
  for (const { id, prompt } of sessions) labels.set(id, prompt.slice(0, 30) || id)
  if (labels.size < 2)
    return [empty('There is only this run', 'Try a step another way with: tm fork <step> --name <name>')]
  const picked = () =>
    place().runs?.split('\n').filter(Boolean) ?? [
      timeline.session,
      ...[...labels.keys()].filter(name => name !== timeline.session).slice(0, 1),
    ]
  const toggle = (/** @type {string} */ name) => {
    const others = picked().filter(other => other !== name)
    location.hash = href({ view: 'runs', runs: (picked().includes(name) ? others : [...others, name]).join('\n') })
  }
  const names = picked()
  const picker = el(
    'div.bar',
    {},
    [...labels]
      .slice(0, 40)
      .map(([name, label]) => el('button', { 'aria-pressed': names.includes(name), click: () => toggle(name) }, label)),
  )
  if (names.length < 2) return [el('h2', {}, 'Runs compared'), picker, el('p.dim', {}, 'Pick two or more.')]
  const { runs } = await get(
    'compare',
    names.map(name => ['run', name]),
  )
  const first = runs[0]?.snapshot ?? ''
  /** @type {Record<string, (run: Run) => string | HTMLElement>} */
  const facts = {
    '': run => el('b', {}, labels.get(run.name) ?? run.name),
    Agent: run => run.agent || '–',
    Calls: run => String(run.calls),
    Time: run => `${run.seconds.toFixed(1)} s`,
    Files: run => String(run.files),
    Lines: run => `+${run.added} −${run.removed}`,
    'Same as': run => run.same.map(name => labels.get(name)).join(', ') || '–',
    Verdict: run => verdictBadge(run.verdict),
    Difference: run =>
      run === runs[0]
        ? ''
        : el('a.link.warn', { href: href({ view: 'diff', from: first, to: run.snapshot }) }, 'from the first'),
  }
  const table = el(
    'table',
    {},
    Object.entries(facts).map(([label, fact]) =>
      el(
        'tr',
        {},
        el('th.dim', {}, label),
        runs.map(run => el('td', {}, fact(run))),
      ),
    ),
  )
  return [el('h2', {}, 'Runs compared'), picker, table]
}
