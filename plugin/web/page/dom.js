// Small parts that every view uses. Recorded text only ever becomes a text node.
import { Refusal } from './api.js'

/** @typedef {Node | string | false | null | undefined | 0} Child */

/**
 * @param {string} shape a tag and its classes, as in "p.dim"
 * @param {Record<string, unknown>} [attributes] a function is a listener
 * @param {...(Child | Child[])} children
 */
export function el(shape, attributes = {}, ...children) {
  const [tag = 'div', ...classes] = shape.split('.')
  const element = document.createElement(tag)
  element.classList.add(...classes.filter(Boolean))
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, /** @type {EventListener} */ (value))
    else if (value !== undefined) element.setAttribute(name, String(value))
  }
  return fill(element, ...children)
}

/**
 * @param {HTMLElement} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren()
  for (const child of children.flat()) if (child) element.append(child)
  return element
}

/**
 * Like fill, but what is the same stays: replacing a link under the pointer would swallow a click. It does not compare listeners.
 * @param {HTMLElement} element
 * @param {...(Child | Child[])} children
 */
export const update = (element, ...children) => merge(element, el('div', {}, ...children))

/**
 * @param {Node} present
 * @param {Node} wanted
 */
function merge(present, wanted) {
  const nodes = [...wanted.childNodes]
  for (const extra of [...present.childNodes].slice(nodes.length)) extra.remove()
  nodes.forEach((node, i) => {
    const old = present.childNodes[i]
    if (!old) present.appendChild(node)
    else if (old.cloneNode().isEqualNode(node.cloneNode())) merge(old, node)
    else old.replaceWith(node)
  })
}

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id))

/** @type {(label: string, click: () => unknown, shape?: string) => HTMLElement} */
export const button = (label, click, shape = '') => el(`button.${shape}`, { click }, label)

/** @type {(tone: string, text: string) => HTMLElement} */
export const badge = (tone, text) => el(`span.badge.${tone}`, {}, text)

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`

/** @type {(title: string, hint: string) => HTMLElement} */
export const empty = (title, hint) => el('div.empty', {}, el('h2', {}, title), el('p', {}, hint))

/** @param {unknown} error */
export function failure(error) {
  const cause = error instanceof Error ? error.message : String(error)
  const next = error instanceof Refusal ? error.next : ''
  return el('p.notice.bad', { role: 'alert' }, `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.\n${next}`.trim())
}

/** @param {string} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000)
  if (minutes < 1) return 'just now'
  if (minutes < 60) return `${minutes} min ago`
  return `${minutes < 48 * 60 ? count(Math.floor(minutes / 60), 'hour') : count(Math.floor(minutes / 1440), 'day')} ago`
}

/** Where the page is, which is all in its URL. */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)))

/** The session that is shown, where the URL names none. */
export const shown = { session: '' }

/**
 * A link within the session that is shown.
 * @param {Record<string, string | number>} to
 */
export const href = to =>
  `#${new URLSearchParams(Object.entries({ session: shown.session, ...to }).map(([key, value]) => [key, String(value)]))}`

/**
 * Reads a preference, or with a value sets it. A page opened from a file may have nowhere to keep one.
 * @param {string} name
 * @param {string} [value]
 */
export function preference(name, value) {
  const kept = document.documentElement.dataset
  if (value) kept[name] = value
  try {
    // A cookie, unlike local storage, is the same on the port of the next run.
    if (value) document.cookie = `tm-${name}=${value}; max-age=31536000; samesite=strict`
    return kept[name] ?? document.cookie.match(new RegExp(`tm-${name}=(\\w+)`))?.[1]
  } catch {
    return kept[name]
  }
}
