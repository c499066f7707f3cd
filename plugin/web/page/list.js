// The timeline and its strip. Only the rows in sight exist, so its length costs nothing.
/** @import { Step, Timeline } from '../types.js' */
import { byId, el, empty, fill, href, update } from './dom.js'
import { actorOf, healthOf, marksOf, targetOf } from './marks.js'

/** @typedef {{prompt?: string, step: Step, aside: boolean}} Row a prompt's step is the first of its turn */

const ROW_HEIGHT = 30
/** @type {Row[]} */
let rows = []
let chosen = -1

/**
 * The numbers of the steps that lead to the present. The others are on lines that were left.
 * @param {Step[]} steps
 */
function presentLine(steps) {
  const line = new Set()
  let wanted = steps.at(-1)?.n
  for (const step of steps.toReversed()) {
    if (step.n !== wanted) continue
    line.add(step.n)
    wanted = step.parent
  }
  return line
}

/**
 * @param {Timeline} timeline
 * @param {string} search
 */
export function showSteps({ steps, turns }, search) {
  const line = presentLine(steps)
  const matches = (/** @type {string | undefined} */ text) => text?.toLowerCase().includes(search.toLowerCase())
  const list = byId('steps')
  const following = rows.length > 0 && list.scrollTop + list.clientHeight > rows.length * ROW_HEIGHT - ROW_HEIGHT
  let turn = 0
  rows = []
  for (const step of steps) {
    const prompt = turns[step.turn - 1]?.prompt
    if (
      search &&
      ![prompt, step.tool, step.target, ...(step.tests?.failing ?? []), ...step.files.map(file => file.path)].some(
        matches,
      )
    )
      continue
    const aside = !line.has(step.n)
    for (turn = search ? Math.max(turn, step.turn - 1) : turn; turn < step.turn; turn++)
      rows.push({ prompt: turns[turn]?.prompt || '(no prompt was sent)', step, aside })
    rows.push({ step, aside })
  }
  const last = steps.at(-1)
  if (last && !search) for (const { prompt } of turns.slice(turn)) rows.push({ prompt, step: last, aside: false })
  byId('rows').style.height = `${rows.length * ROW_HEIGHT + 16}px`
  if (following && !search) list.scrollTop = list.scrollHeight
  drawRows()
  if (rows.length === 0)
    fill(
      byId('rows'),
      search
        ? empty('No step matches', 'Search looks at prompts, commands, file names and failing tests.')
        : empty('No step yet', turns.at(-1)?.prompt ?? ''),
    )
}

export function drawRows() {
  const { scrollTop, clientHeight } = byId('steps')
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - 10)
  if (rows.length === 0) return
  // A row that is the same stays, since replacing it under the pointer would swallow a click.
  const old = new Map([...byId('rows').children].map(row => [row.outerHTML, row]))
  const drawn = rows
    .slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 20)
    .map((row, i) => drawRow(row, first + i))
    .map(row => old.get(row.outerHTML) ?? row)
  for (const row of old.values()) if (!drawn.includes(row)) row.remove()
  drawn.forEach((row, i) => row.isConnected || byId('rows').insertBefore(row, byId('rows').children[i] ?? null))
}

/**
 * @param {Row} row
 * @param {number} index
 */
function drawRow({ prompt, step, aside }, index) {
  const isStep = prompt === undefined
  const kindTone = { outside: 'other', restore: 'warn', tool: 'dim', baseline: 'dim' }[step.kind]
  const classes = [
    'a.row',
    aside && `aside.${rows[index - 1]?.aside ? '' : 'parts'}.${rows[index + 1]?.aside ? '' : 'ends'}`,
    !isStep && 'prompt',
    isStep && step.undone && step.files.length > 0 && 'undone',
    isStep && step.files.length === 0 && !step.tests && step.kind === 'tool' && 'quiet',
  ]
  const selected = isStep && step.n === chosen
  const row = el(
    classes.filter(Boolean).join('.'),
    {
      href: href({ step: step.n }),
      role: 'option',
      'aria-selected': selected,
      tabindex: -1,
      id: isStep ? `step-${step.n}` : undefined,
    },
    el(`span.dot.${healthOf(step) || kindTone}`),
    isStep
      ? [
          el('span.number', {}, String(step.n)),
          el(`span.tool.cut.${step.kind === 'tool' ? '' : kindTone}`, { title: actorOf(step) }, actorOf(step)),
          el(`span.target.cut.${step.kind === 'baseline' ? 'dim' : 'mono'}`, {}, targetOf(step).slice(0, 300)),
          ...marksOf(step),
        ]
      : el('span.cut', { title: prompt }, prompt),
  )
  row.style.top = `${index * ROW_HEIGHT + 8}px`
  return row
}

/**
 * Marks a step, and brings it into sight.
 * @param {number} n
 */
export function chooseStep(n) {
  const list = byId('steps')
  const top = rows.findIndex(row => row.prompt === undefined && row.step.n === n) * ROW_HEIGHT
  if (top >= 0 && n !== chosen)
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + 3 * ROW_HEIGHT - list.clientHeight), top - ROW_HEIGHT)
  chosen = n
  list.setAttribute('aria-activedescendant', `step-${n}`)
  drawRows()
}

/**
 * The listed step so many places from another.
 * @param {number} from
 * @param {number} distance
 */
export function neighbour(from, distance) {
  const steps = rows.filter(row => row.prompt === undefined).map(row => row.step.n)
  return steps[Math.max(0, Math.min(steps.length - 1, steps.indexOf(from) + distance))]
}

/**
 * Draws the session from left to right, green or red from each test run or verdict to the next. It is pale once files have changed since.
 * @param {Step[]} steps
 */
export function showStrip(steps) {
  /** @type {{tone: string, stale: boolean, first: Step, length: number}[]} */
  const stretches = []
  for (const step of steps) {
    const last = stretches.at(-1)
    const tone = healthOf(step) || last?.tone || 'dim'
    const stale = tone !== 'dim' && !healthOf(step) && (step.files.length > 0 || Boolean(last?.stale))
    if (last?.tone === tone && last.stale === stale) last.length++
    else stretches.push({ tone, stale, first: step, length: 1 })
  }
  const broke = stretches.findLast((stretch, i) => stretch.tone === 'bad' && stretches[i - 1]?.tone === 'good')?.first
  const track = stretches.map(({ tone, stale, first, length }) => {
    const state = (!stale && { good: 'Green', bad: 'Red' }[tone]) || 'Not checked'
    const part = el(`a.${tone}.${stale ? 'stale' : ''}`, {
      href: href({ step: first.n }),
      tabindex: -1,
      title: `${state} from step ${first.n}`,
    })
    part.style.flex = String(length)
    return part
  })
  update(
    byId('strip'),
    el('div.track', {}, track),
    el(
      'div.bar',
      {},
      broke && el('a.link.bad', { href: href({ step: broke.n }) }, `Went from green to red at step ${broke.n}`),
      el('span.grow'),
      el('span.dim', {}, 'A step with no verdict is not checked'),
    ),
  )
}
