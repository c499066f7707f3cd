// What tm answers. In an export the answers are in the page, and nothing can be changed.
/** @import { Change, CheckRun, Failure, Plan, Resumable, Routes } from '../types.js' */

/** @type {{project: string, answers?: Record<string, any>}} */
export const embedded = JSON.parse(document.getElementById('data')?.textContent ?? '{}')
export const isLive = !embedded.answers
let underWay = 0

/** What tm has warned of since the sessions were last read. The window gets a "warned" event when it may have changed. */
export const warnings = /** @type {Set<string>} */ (new Set())

/** A request that tm refused, with the next thing to try. */
export class Refusal extends Error {
  next = ''
  code = ''
}

/** @type {Failure} */
const NO_SERVER = {
  error: 'tm ui is not running',
  next: 'Start it again, and open the address that it prints.',
  code: '',
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function request(path, options) {
  const token = new URLSearchParams(location.search).get('token') ?? ''
  const isPoll = path.startsWith('stamp')
  if (!isPoll) document.body.ariaBusy = String(++underWay > 0)
  const response = await fetch(`/api/${path}`, { ...options, headers: { 'X-Token': token } }).catch(() => null)
  if (!isPoll) document.body.ariaBusy = String(--underWay > 0)
  const answer = response?.ok || response?.status === 409 ? await response.json() : NO_SERVER
  if (path.startsWith('sessions')) warnings.clear()
  for (const warning of answer.warnings ?? []) warnings.add(warning)
  if (!isPoll) dispatchEvent(new Event('warned'))
  if (response?.ok) return answer
  throw Object.assign(new Refusal(answer.error), { next: answer.next, code: answer.code })
}

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Record<string, string> | string[][]} [query]
 * @returns {Promise<Routes[Route]>}
 */
export async function get(route, query = {}) {
  const params = new URLSearchParams(query)
  if (!embedded.answers) return request(`${route}?${params}`)
  const answer = embedded.answers[params.has('step') ? `${route} ${params.get('step')}` : route]
  if (!answer) throw new Refusal('this export does not hold that')
  return answer
}

/** @typedef {Change | Plan | CheckRun | Resumable} Outcome the answer to any POST */

/**
 * @param {string} route
 * @param {object} body
 * @returns {Promise<Outcome>}
 */
export const post = (route, body) => request(route, { method: 'POST', body: JSON.stringify(body) })
