// What tm answers. In an export the answers are in the page, and nothing can be changed.

/**
 * @typedef {{path: string, change: string, added?: number, removed?: number, binary?: boolean, patch?: string}} FileChange
 * @typedef {{path: string, reason: string}} LeftOut
 * @typedef {object} Step
 * @property {number} n
 * @property {'baseline' | 'tool' | 'outside' | 'restore'} kind
 * @property {string} tool
 * @property {string} target
 * @property {string} snapshot
 * @property {FileChange[]} files
 * @property {{passed: number, failed: number, failing?: string[]} | null} tests
 * @property {string} verdict
 * @property {string} time
 * @property {number} turn
 * @property {number} [parent]
 * @property {string} [status]
 * @property {number} [exit]
 * @property {string} [savePoint]
 * @property {string} [subagent]
 * @property {string} [by]
 * @property {string} [git]
 * @property {string} [branch]
 * @property {string} [output]
 * @property {LeftOut[]} [unsaved]
 * @property {object[]} [dropped]
 * @property {boolean} [uncertain]
 * @property {boolean} [undone]
 * @property {boolean} [pruned]
 * @property {boolean} [unprotected]
 * @typedef {{session: string, agent: string, imported?: boolean, steps: Step[], turns: {prompt: string}[]}} Timeline
 * @typedef {{id: string, agent: string, steps: number, active: string, prompt: string, current?: boolean, imported?: boolean}} SessionInfo
 */

/** @type {{project: string, answers?: Record<string, any>}} */
export const embedded = JSON.parse(document.getElementById('data')?.textContent ?? '{}')
export const isLive = !embedded.answers
let underWay = 0

/** A command that refused, with the next thing to try. */
export class Refusal extends Error {
  next = ''
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function request(path, options) {
  const token = new URLSearchParams(location.search).get('token') ?? ''
  const busy = (/** @type {number} */ change) => path.startsWith('stamp') || (document.body.ariaBusy = String((underWay += change) > 0))
  busy(1)
  const response = await fetch(`/api/${path}`, { ...options, headers: { 'X-Token': token } }).catch(() => null)
  busy(-1)
  if (response?.ok) return response.json()
  const said = response?.status === 409 ? await response.json() : { error: 'tm ui is not running', next: 'Start it again, and open the address that it prints.' }
  throw Object.assign(new Refusal(said.error), { next: said.next })
}

/**
 * @param {string} route
 * @param {Record<string, string> | string[][]} [query]
 * @returns {Promise<any>}
 */
export async function get(route, query = {}) {
  const params = new URLSearchParams(query)
  if (!embedded.answers) return request(`${route}?${params}`)
  const answer = embedded.answers[params.has('step') ? `${route} ${params.get('step')}` : route]
  if (!answer) throw new Refusal('this export does not hold that')
  return answer
}

/**
 * @param {string} route
 * @param {object} body
 */
export const post = (route, body) => request(route, { method: 'POST', body: JSON.stringify(body) })
