// Keeps the page in line with its URL and with the record.
/** @import { Session, Timeline, Transcript } from '../types.js' */
/** @import { Child } from './dom.js' */
import { embedded, get, isLive, warnings } from './api.js'
import { age, byId, count, el, empty, failure, fill, href, place, preference, shown, update } from './dom.js'
import { chooseStep, drawRows, neighbour, showSteps, showStrip } from './list.js'
import { openDialog } from './plans.js'
import { diffView, fileView, stepView } from './step.js'
import { chatView, runsView } from './talk.js'

const POLL_MS = 700
/** @type {Timeline} */
const NO_TIMELINE = { session: '', agent: '', imported: false, steps: [], turns: [] }
const searchBox = /** @type {HTMLInputElement} */ (byId('search'))
/** @type {Session[]} */
let sessions = []
/** Those that the agents keep, recorded or not. @type {Transcript[]} */
let conversations = []
/** @type {Timeline | undefined} */
let timeline
/** What the detail shows. While that stays the same it is not drawn again, which would lose the reader's place. */
let detailKey = ''
let loads = 0

function drawSessions() {
  const entry = (/** @type {string} */ id, /** @type {string} */ title, /** @type {string} */ about, view = {}) =>
    el(
      'a.session',
      { href: href({ session: id, ...view }), 'aria-current': id === shown.session, title: id },
      el('span.cut', {}, title || id),
      el('small.dim.cut', {}, about),
    )
  const unrecorded = conversations.filter(({ id }) => !sessions.some(session => session.id === id))
  update(
    byId('sessions'),
    el('h3', {}, 'Sessions'),
    sessions.map(s =>
      entry(s.id, s.prompt, `${s.agent} · ${count(s.steps, 'step')} · ${s.imported ? 'imported' : age(s.active)}`),
    ),
    unrecorded.map(c =>
      entry(c.id, c.title ?? '', `${c.agent} · conversation only · ${age(c.modified)}`, { view: 'chat' }),
    ),
  )
}

function drawWarnings() {
  const notices = [...warnings].map(warning => el('p.notice.warn', {}, warning))
  update(byId('warnings'), notices)
}

function drawHeading() {
  const { view = '' } = place()
  const tab = (/** @type {string} */ label, /** @type {string} */ name) =>
    el('a.button', { href: href({ view: name }), 'aria-current': view === name }, label)
  const about =
    timeline &&
    `${timeline.agent} · ${count(timeline.steps.at(-1)?.n ?? 0, 'step')} · ${count(timeline.turns.length, 'prompt')}`
  update(
    byId('heading'),
    timeline && [
      el('h1.cut', {}, timeline.turns[0]?.prompt || timeline.session),
      el(
        'div.bar.tabs',
        {},
        el('span.dim.grow', {}, about),
        isLive && [tab('Conversation', 'chat'), tab('Compare runs', 'runs')],
      ),
    ],
  )
}

/** The step that the URL names or, without one, the last that changed a file. The URL changes at once, and the page later. */
function currentStep() {
  const { view, step } = place()
  if (view) return undefined
  return (
    timeline?.steps.findLast(s => (step ? s.n === Number(step) : s.files.length > 0)) ??
    (step ? undefined : timeline?.steps.at(-1))
  )
}

/** @returns {Promise<Child[]>} */
async function detail() {
  const { view, step, from = '', to = '', path = '', earlier } = place()
  if (view === 'chat') return chatView(shown.session, Number(earlier) || 0)
  if (!timeline) return []
  if (view === 'runs') return runsView(timeline, sessions)
  if (view === 'diff') return diffView(timeline, from, to)
  if (view === 'file') return fileView(timeline, path)
  const chosenStep = currentStep()
  return chosenStep
    ? stepView(timeline, chosenStep)
    : [step && empty(`There is no step ${step}`, 'Pick one from the timeline.')]
}

async function drawDetail(again = false) {
  const { view, step } = place()
  const key = JSON.stringify([location.hash, shown.session, currentStep()])
  document.body.classList.toggle('detailed', Boolean(view || step))
  chooseStep(currentStep()?.n ?? -1)
  if (key === detailKey && !again) return
  detailKey = key
  const content = await detail().catch(error => [failure(error)])
  if (key !== detailKey) return
  fill(byId('detail'), el('a.button', { id: 'back', href: href({}) }, '← Timeline'), content)
  if (!again) byId('detail').scrollTop = 0
}

async function load() {
  const mine = ++loads
  try {
    const listed = (await get('sessions')).sessions
    const id = place().session || (listed.find(s => s.current) ?? listed[0])?.id || ''
    const loaded =
      id && (place().view !== 'chat' || listed.some(s => s.id === id))
        ? await get('timeline', { session: id })
        : undefined
    if (mine !== loads) return
    ;[sessions, timeline, shown.session] = [listed, loaded, id]
    showSteps(timeline ?? { ...NO_TIMELINE, session: id }, searchBox.value)
    if (timeline) showStrip(timeline.steps)
    else
      fill(
        byId('rows'),
        empty('Nothing is recorded here yet', 'Run tm init, then start your agent. Its steps appear as it works.'),
      )
  } catch (error) {
    timeline = undefined
    showSteps(NO_TIMELINE, '')
    fill(byId('rows'), el('div.empty', {}, failure(error)))
  }
  byId('strip').hidden = !timeline
  drawSessions()
  drawHeading()
  await drawDetail()
}

/** @param {string} seen */
async function follow(seen) {
  const stamp = document.hidden ? seen : await get('stamp').catch(() => '')
  if (stamp !== seen)
    fill(byId('pulse'), stamp ? el('span.good', {}, '● live') : el('span.bad', {}, '● tm ui has stopped'))
  if (stamp && stamp !== seen) await load()
  setTimeout(follow, POLL_MS, stamp)
}

const KEYS = [
  ['j k ↓ ↑', 'Next and previous step'],
  ['g G', 'First and last step'],
  ['/', 'Search'],
  ['s', 'Unified or side by side'],
  ['Enter', 'Into the detail; Tab goes on from there'],
  ['Esc', 'Back to the timeline'],
]
const showKeys = () =>
  openDialog('Keyboard', [
    el(
      'table',
      {},
      KEYS.map(([key, does]) => el('tr', {}, el('td.mono', {}, key), el('td', {}, does))),
    ),
  ])

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event
  if (event.ctrlKey || event.metaKey || event.altKey || byId('dialog').hasAttribute('open')) return
  const inList = target === document.body || target === byId('steps')
  const distance = { j: 1, k: -1, g: -Infinity, G: Infinity, ...(inList && { ArrowDown: 1, ArrowUp: -1 }) }[key]
  if (key === 'Escape' || (key === 'Enter' && target === searchBox)) {
    if (byId('middle').offsetParent === null) location.hash = href({})
    byId('steps').focus()
  } else if (target instanceof HTMLInputElement) return
  else if (distance) location.replace(href({ step: neighbour(currentStep()?.n ?? -1, distance) ?? '' }))
  else if (key === '/') searchBox.focus()
  else if (key === '?') showKeys()
  else if (key === 's') (preference('diff', preference('diff') === 'split' ? 'unified' : 'split'), drawDetail(true))
  else if (key === 'Enter' && inList) byId('detail').focus()
  else return
  event.preventDefault()
}

export async function start() {
  document.title = `${embedded.project} · timemachine`
  byId('project').textContent = embedded.project
  preference('theme', preference('theme'))
  const isDark = () =>
    (preference('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : '')) === 'dark'
  byId('theme').addEventListener('click', () => preference('theme', isDark() ? 'light' : 'dark'))
  byId('keys').addEventListener('click', showKeys)
  byId('steps').addEventListener('scroll', drawRows)
  new ResizeObserver(drawRows).observe(byId('steps'))
  searchBox.addEventListener('input', () => timeline && showSteps(timeline, searchBox.value))
  addEventListener('keydown', onKey)
  addEventListener('warned', drawWarnings)
  addEventListener('redraw', () => drawDetail(true))
  addEventListener('changed', () => load().then(() => drawDetail(true)))
  addEventListener('hashchange', () =>
    place().session === shown.session && timeline ? (drawHeading(), drawDetail()) : load(),
  )
  if (!isLive) return (fill(byId('pulse'), el('span.dim', {}, 'export')), load())
  await follow('?')
  conversations = (await get('conversations').catch(() => ({ sessions: [] }))).sessions
  drawSessions()
}
