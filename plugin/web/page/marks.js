// How a step is summed up at a glance.
/** @import { FileChange, Step } from '../types.js' */
import { badge, el } from './dom.js'

/** @param {Step} step */
export const actorOf = step =>
  ({
    baseline: 'start',
    outside: step.git ? 'git' : step.by ? 'other' : 'you',
    restore: 'tm',
    tool: step.tool.replace(/^mcp__/, ''),
  })[step.kind]

/** @param {Step} step */
export function targetOf(step) {
  if (step.kind === 'baseline') return 'before the agent changed anything'
  return step.kind === 'outside'
    ? step.files
        .slice(0, 5)
        .map(file => file.path)
        .join(', ')
    : step.target
}

/** @param {string} verdict */
export function verdictBadge(verdict) {
  const tone = { PASS: 'good.verdict', FAIL: 'bad.verdict', 'not checked': 'dim', 'signed elsewhere': 'dim' }[verdict]
  return badge(tone ?? 'warn.verdict', verdict)
}

/**
 * Whether the step shows the work to be green or red, or '' if it says nothing.
 * @param {Step} step
 */
export function healthOf(step) {
  if (step.tests) return step.tests.failed ? 'bad' : 'good'
  return (hasOwnState(step) && { PASS: 'good', FAIL: 'bad' }[step.verdict]) || ''
}

/** @param {Step} step */
const hasOwnState = step => step.files.length > 0 || step.kind === 'baseline'

/** @param {FileChange[]} files */
function tally(files) {
  return [
    ['created', '+', 'good'],
    ['changed', '~', 'dim'],
    ['deleted', '−', 'bad'],
  ].map(([change, sign, tone]) => {
    const n = files.filter(file => file.change === change).length
    return n > 0 && el(`span.mono.${tone}`, { title: `${n} ${change}` }, `${sign}${n}`)
  })
}

/** @param {Step} step */
export function marksOf(step) {
  const { tests } = step
  return [
    step.subagent && badge('other', `↳ ${step.subagent}`),
    step.branch && badge('other', step.branch),
    step.uncertain && badge('warn', 'uncertain'),
    step.unprotected && badge('bad', 'unprotected'),
    step.unsaved && badge('warn', 'unsaved'),
    step.dropped && badge('warn', 'dropped from git'),
    step.pruned && badge('dim', 'pruned'),
    tests && (tests.failed ? badge('bad', `${tests.failed} failed`) : badge('good', `${tests.passed} passed`)),
    !tests && step.status === 'failed' && badge('bad', step.exit ? `exit ${step.exit}` : 'failed'),
    step.status === 'unreported' && badge('dim', 'stopped'),
    hasOwnState(step) && step.savePoint && badge('warn', step.savePoint),
    hasOwnState(step) && step.verdict !== 'not checked' && verdictBadge(step.verdict),
    ...tally(step.files),
  ]
}
