// Whatever changes something shows its plan first, and is refused if that plan is no longer the one.
/** @import { Change } from '../types.js' */
/** @import { Outcome } from './api.js' */
/** @import { Child } from './dom.js' */
import { post, Refusal } from './api.js'
import { button, byId, count, el, failure, fill } from './dom.js'
import { verdictBadge } from './marks.js'

/**
 * @param {string} title
 * @param {Child[]} body
 * @param {...Child} buttons
 */
export function openDialog(title, body, ...buttons) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('dialog'))
  const close = button(buttons.some(b => b instanceof HTMLElement && b.matches('.primary')) ? 'Cancel' : 'Close', () =>
    dialog.close(),
  )
  fill(dialog, el('h2', {}, title), body, el('div.bar', {}, close, buttons))
  if (!dialog.open) dialog.showModal()
  close.focus()
}

/** @param {Change} result */
function describeFiles({ files, skipped, uncertain, notes, applied }) {
  const most = 500
  /** @type {Record<string, string[]>} */
  const verbs = {
    created: ['good', 'bring back', 'restored'],
    changed: ['warn', 'overwrite', 'rewrote'],
    deleted: ['bad', 'delete', 'deleted'],
  }
  return [
    el(
      'p',
      {},
      files.length
        ? `${count(files.length, 'file')} ${applied ? 'changed.' : 'would change. The present state is saved first.'}`
        : 'No file needs to change.',
    ),
    el(
      'ul.mono',
      {},
      files
        .slice(0, most)
        .map(({ path, change }) =>
          el('li', {}, el(`span.${verbs[change]?.[0]}`, {}, `${verbs[change]?.[applied ? 2 : 1]} `), path),
        ),
    ),
    files.length > most && el('p.dim', {}, `and ${files.length - most} more`),
    skipped.length > 0 &&
      el(
        'p.notice.warn',
        {},
        `Cannot be brought back: ${skipped.map(left => `${left.path} (${left.reason})`).join(', ')}`,
      ),
    uncertain.length > 0 &&
      el('p.notice.warn', {}, `Someone other than the agent may have changed ${uncertain.join(', ')}.`),
    ...notes.map(note => el('p.notice.warn', {}, note)),
  ]
}

/** @param {Outcome} result */
function describe(result) {
  if ('files' in result) return describeFiles(result)
  if ('verdict' in result) {
    return [
      el('p', {}, verdictBadge(result.verdict), ` ${result.reason ?? ''}`),
      el(
        'p.dim',
        {},
        `${result.seconds.toFixed(1)} s, isolation: ${result.isolation} (weaker than a container), network ${result.network}`,
      ),
      result.leftOut.length > 0 && el('p.dim', {}, `Left out: ${result.leftOut.map(left => left.path).join(', ')}`),
      result.output && el('pre', {}, result.output),
      result.next && el('p', {}, result.next),
    ]
  }
  if ('resume' in result) {
    return [
      el('p', {}, 'Go on with:'),
      el('pre', {}, result.resume),
      result.message && el('p', {}, 'The message to send again:'),
      result.message && el('pre', {}, result.message),
    ]
  }
  return [
    el('p', {}, result.about),
    result.check && el('pre', {}, [result.check.setup, result.check.command].filter(Boolean).join('\n')),
  ]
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
    if ('plan' in result && !body.plan) {
      const go = () => propose(title, route, { ...body, plan: result.plan })
      if (atOnce) return go()
      const hasWork = !('files' in result) || result.files.length > 0
      return openDialog(title, describe(result), hasWork && button('Go ahead', go, 'primary'))
    }
    dispatchEvent(new Event('changed'))
    const backup = 'backup' in result && result.backup
    const canTakeBack = backup || ('applied' in result && result.applied && route !== 'redo')
    const takeBack = () =>
      backup
        ? propose('Put the conversation back', 'chat-restore', { backup, force: body.force })
        : propose('Take it back', 'redo', {})
    openDialog(title, describe(result), canTakeBack && button('Take this back', takeBack))
  } catch (error) {
    const running = error instanceof Refusal && error.code === 'running'
    openDialog(
      title,
      [failure(error)],
      body.plan && !running ? button('Make a new plan', () => propose(title, route, { ...body, plan: '' })) : null,
      running &&
        button('I have quit the agent', () => propose(title, route, { ...body, plan: '', force: true }, atOnce)),
    )
  }
}
