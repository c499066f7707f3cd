// The views of files: one step, two steps compared, one file's history, and the suspects for a failure.
/** @import { FileChange, Step, Timeline } from '../types.js' */
import { get, isLive } from './api.js'
import { age, button, count, el, empty, fill, href, preference } from './dom.js'
import { actorOf, marksOf, targetOf, verdictBadge } from './marks.js'
import { drawPatch, whenNear } from './patch.js'
import { propose } from './plans.js'

/**
 * @param {FileChange} file
 * @param {(file: FileChange) => HTMLElement | false} action
 */
function drawFile(file, action) {
  return el(
    'div.file',
    {},
    el(
      'header',
      {},
      el('a.mono.cut.link', { href: href({ view: 'file', path: file.path }), title: 'Its history' }, file.path),
      file.change !== 'changed' && el(`span.badge.${file.change === 'created' ? 'good' : 'bad'}`, {}, file.change),
      el('span.grow'),
      file.added && el('span.mono.good', {}, `+${file.added}`),
      file.removed && el('span.mono.bad', {}, `−${file.removed}`),
      action(file),
    ),
    file.patch ? drawPatch(file.patch, preference('diff') === 'split') : el('p.dim', {}, whyNoPatch(file)),
  )
}

/** @param {FileChange} file */
function whyNoPatch(file) {
  if (file.binary) return 'A binary file.'
  if (file.added === undefined) return 'Its versions have been pruned.'
  if (file.patch === undefined) return 'Its contents are left out.'
  return file.permissions ? `Its permissions went from ${file.permissions}.` : 'Only its mode changed, or it is empty.'
}

/**
 * @param {FileChange[]} files
 * @param {(file: FileChange) => HTMLElement | false} action
 * @returns {HTMLElement[]}
 */
function drawFiles(files, action) {
  const atOnce = 50
  const rest = el('p.dim', {}, `${count(files.length - atOnce, 'more file')}…`)
  const drawn = files.slice(0, atOnce).map(file => drawFile(file, action))
  return files.length > atOnce
    ? [...drawn, whenNear(rest, () => rest.replaceWith(...drawFiles(files.slice(atOnce), action)))]
    : drawn
}

/** @param {FileChange[]} files */
function filesHeading(files) {
  const mode = (/** @type {string} */ label, /** @type {string} */ value) =>
    el(
      'button',
      {
        'aria-pressed': (preference('diff') ?? 'unified') === value,
        click: () => (preference('diff', value), dispatchEvent(new Event('redraw'))),
      },
      label,
    )
  return el(
    'div.bar',
    {},
    el('h3.grow', {}, files.length ? count(files.length, 'file') : 'No saved file changed'),
    files.length > 0 && [mode('Unified', 'unified'), mode('Side by side', 'split')],
  )
}

/**
 * A button that brings a file back as it was at a step.
 * @param {Timeline} timeline
 * @param {number | undefined} step
 * @param {string} label
 * @returns {(file: FileChange) => HTMLElement | false}
 */
const restorer =
  ({ session }, step, label) =>
  file =>
    isLive &&
    step !== undefined &&
    button(label, () =>
      propose(`Restore ${file.path} from step ${step}`, 'restore', { session, step: String(step), path: file.path }),
    )

/**
 * @param {Timeline} timeline
 * @param {Step} step
 */
function stepActions({ session, steps, imported }, step) {
  const body = { session, step: String(step.n) }
  const other = el('input', {
    type: 'number',
    min: 0,
    max: steps.at(-1)?.n,
    placeholder: 'step',
    'aria-label': 'The step to compare with',
    required: '',
  })
  const compare = (/** @type {Event} */ event) => {
    event.preventDefault()
    const [from = 0, to = 0] = [Number(/** @type {HTMLInputElement} */ (other).value), step.n].sort((a, b) => a - b)
    location.hash = href({ view: 'diff', from, to })
  }
  return el(
    'div.bar',
    {},
    !imported &&
      step.files.length > 0 &&
      !step.undone &&
      button('Revert this step', () => propose(`Revert step ${step.n}`, 'revert', body), 'primary'),
    !imported && button('Rewind to here', () => propose(`Rewind to step ${step.n}`, 'rewind', body)),
    button('Verify', () => propose(`Verify step ${step.n}`, 'verify', body)),
    el('span.grow'),
    el('form.bar', { submit: compare }, other, el('button', {}, 'Compare')),
  )
}

/**
 * @param {Timeline} timeline
 * @param {Step} listed
 */
export async function stepView(timeline, listed) {
  const step = { ...listed, ...(await get('step', { session: timeline.session, step: String(listed.n) })) }
  const prompt = step.kind === 'tool' && timeline.turns[step.turn - 1]?.prompt
  const earlier = restorer(timeline, step.parent, 'Restore from before')
  return [
    el(
      'div.bar',
      {},
      el('h2', {}, `Step ${step.n} · ${actorOf(step)}`),
      marksOf({ ...step, files: [], kind: 'tool' }),
      verdictBadge(step.verdict),
      el('span.grow'),
      el('span.dim', { title: step.time }, age(step.time)),
    ),
    prompt && el('p.dim.said', {}, `❯ ${prompt}`),
    isLive && !step.pruned && step.snapshot && stepActions(timeline, step),
    step.undone && step.files.length > 0 && el('p.notice.dim', {}, 'This step has been taken back.'),
    step.kind === 'outside' && el('p.notice.other', {}, originOf(step)),
    step.unsaved &&
      el(
        'p.notice.warn',
        {},
        `Also touched, and in no snapshot: ${step.unsaved.map(left => `${left.path} (${left.reason})`).join(', ')}`,
      ),
    step.kind !== 'outside' && step.target !== step.files[0]?.path && el('pre', {}, targetOf(step)),
    step.output && [el('h3', {}, 'Output'), el('pre', {}, step.output)],
    step.tests?.failed && (await suspects(timeline, step)),
    step.kind !== 'baseline' && filesHeading(step.files),
    drawFiles(step.files, file => file.change !== 'created' && earlier(file)),
  ].flat()
}

/**
 * @param {Timeline} timeline
 * @param {Step} step
 */
async function suspects({ session }, step) {
  const why = await get('why', { session, step: String(step.n) })
  return [
    el('h3', {}, 'Why? Inference from the failure’s text, not proof'),
    why.suspects.length === 0 && el('p.dim', {}, 'No saved file changed since it last passed.'),
    ...why.suspects
      .slice(0, 8)
      .map(({ path, steps, reasons }) =>
        el(
          'a.card',
          { href: href({ step: steps.at(-1) ?? 0 }) },
          el('div.bar', {}, el('span.mono.grow', {}, path), el('span.dim', {}, `step ${steps.slice(-5).join(', ')}`)),
          reasons.length > 0 && el('span.dim', {}, reasons.join('; ')),
        ),
      ),
  ]
}

/**
 * @param {Timeline} timeline
 * @param {string} from
 * @param {string} to
 */
export async function diffView(timeline, from, to) {
  const { files } = await get('diff', { session: timeline.session, from, to })
  const isStep = from.length < 8
  const earlier = restorer(timeline, Number(from), `Restore from ${from}`)
  return [
    el('h2', {}, isStep ? `From step ${from} to step ${to}` : 'How the runs ended differently'),
    filesHeading(files),
    ...drawFiles(files, file => isStep && file.change !== 'created' && earlier(file)),
  ]
}

/**
 * @param {Timeline} timeline
 * @param {string} path
 */
export function fileView(timeline, path) {
  const steps = timeline.steps.filter(step => step.files.some(file => file.path === path)).reverse()
  const entry = (/** @type {Step} */ step) => {
    const place = el('div')
    place.style.minHeight = '120px'
    const later = restorer(timeline, step.n, 'Restore this version')
    const draw = async () => {
      const { files } = await get('step', { session: timeline.session, step: String(step.n) })
      place.style.minHeight = ''
      fill(
        place,
        drawFiles(
          files.filter(file => file.path === path),
          file => file.change !== 'deleted' && later(file),
        ),
      )
    }
    return [
      el(
        'a.link',
        { href: href({ step: step.n }) },
        el('b', {}, `Step ${step.n} · ${actorOf(step)}`),
        el('span.dim', {}, ` · ${age(step.time)}`),
      ),
      whenNear(place, draw),
    ]
  }
  if (steps.length === 0) return [empty('This session did not change it', path)]
  return [
    el('h2.mono', {}, path),
    el('h3', {}, `${count(steps.length, 'change')} in this session, newest first`),
    ...steps.flatMap(entry),
  ]
}

/**
 * Says where an outside step's changes came from.
 * @param {Step} step
 */
function originOf(step) {
  if (step.git) return `These changes came from other commits, by git ${step.git}.`
  return step.by ? `Session ${step.by} made this change.` : 'This change was made outside the agent’s calls.'
}
