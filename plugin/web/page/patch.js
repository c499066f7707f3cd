// A file's diff, unified or side by side. Lines are made in blocks as they come near the screen.
import { el, fill } from './dom.js'

/** @typedef {{kind: string, text: string, old?: number, new?: number, twin?: Line}} Line */

const BLOCK = 200

/**
 * Reads the hunks, and pairs each removed line with the added one that stands in its place.
 * @param {string} patch
 */
function parsePatch(patch) {
  /** @type {Line[]} */
  const lines = []
  /** @type {Line[]} */
  let unpaired = []
  let [old, now, paired] = [0, 0, 0]
  for (const raw of patch.replace(/\n$/, '').split('\n')) {
    const hunk = raw.match(/^@@ -(\d+)\S* \+(\d+)/)
    const text = raw.slice(1).replace(/\r$/, '␍')
    if (hunk) [old, now] = [Number(hunk[1]), Number(hunk[2])]
    if (raw[0] === '-') {
      lines.push({ kind: 'removed', text, old: old++ })
      unpaired.push(/** @type {Line} */ (lines.at(-1)))
    } else if (raw[0] === '+') {
      const line = { kind: 'added', text, new: now++, twin: unpaired[paired++] }
      if (line.twin) line.twin.twin = line
      lines.push(line)
    } else if (raw[0] === '\\') {
      const last = lines.at(-1)
      if (last) last.text += ' ⊘'
    } else {
      lines.push(raw[0] === ' ' ? { kind: '', text, old: old++, new: now++ } : { kind: 'hunk', text: raw })
      ;[unpaired, paired] = [[], 0]
    }
  }
  return lines
}

/**
 * The line's words, those that its twin lacks marked. It goes by their longest common subsequence.
 * @param {Line} line
 */
function markWords({ text, twin }) {
  const wordsOf = (/** @type {string} */ s) => s.match(/[\p{L}\p{N}_]+|\s+|./gu) ?? []
  if (!twin || text.length + twin.text.length > 4000) return [text]
  const [mine, theirs] = [wordsOf(text), wordsOf(twin.text)]
  const width = theirs.length + 1
  const common = new Uint16Array((mine.length + 1) * width)
  const at = (/** @type {number} */ i, /** @type {number} */ j) => common[i * width + j] ?? 0
  for (let i = mine.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--)
      common[i * width + j] = mine[i] === theirs[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1))
  }
  if (at(0, 0) * 3 < Math.min(mine.length, theirs.length)) return [text]
  /** @type {(string | HTMLElement)[]} */
  const parts = []
  for (let i = 0, j = 0; i < mine.length;) {
    const [word = '', last] = [mine[i], parts.at(-1)]
    if (word === theirs[j]) (parts.push(word), i++, j++)
    else if (j < theirs.length && at(i, j + 1) > at(i + 1, j)) j++
    else if (last instanceof HTMLElement) (last.append(word), i++)
    else (parts.push(el('mark', {}, word)), i++)
  }
  return parts
}

/** @type {(line: Line | undefined, side: 'old' | 'new') => HTMLElement} */
const lineNumber = (line, side) => el(`i.${line?.kind ?? ''}`, {}, String(line?.[side] ?? ''))

/** @param {Line | undefined} line */
const lineText = line => (line ? el(`span.${line.kind}`, {}, markWords(line)) : el('span'))

/**
 * @param {Line} line
 * @param {boolean} split
 */
function drawLine(line, split) {
  if (line.kind === 'hunk') return el('div.hunk.cut', {}, line.text)
  if (!split) return el('div.line', {}, lineNumber(line, 'old'), lineNumber(line, 'new'), lineText(line))
  const [left, right] = line.kind === 'added' ? [undefined, line] : [line, line.kind ? line.twin : line]
  return el('div.line.split', {}, lineNumber(left, 'old'), lineText(left), lineNumber(right, 'new'), lineText(right))
}

/**
 * Calls draw when the element first comes near the screen.
 * @param {HTMLElement} element
 * @param {() => void} draw
 */
export function whenNear(element, draw) {
  const observer = new IntersectionObserver(
    entries => {
      if (!entries.some(entry => entry.isIntersecting)) return
      observer.disconnect()
      draw()
    },
    { root: document.getElementById('detail'), scrollMargin: '1500px', rootMargin: '1500px' },
  )
  observer.observe(element)
  return element
}

/**
 * @param {string} patch
 * @param {boolean} split
 */
export function drawPatch(patch, split) {
  const lines = parsePatch(patch).filter(line => !(split && line.kind === 'added' && line.twin))
  return Array.from({ length: Math.ceil(lines.length / BLOCK) }, (_, i) => {
    const part = lines.slice(i * BLOCK, (i + 1) * BLOCK)
    const block = el(`div.block.${part.length < BLOCK ? 'short' : ''}`)
    block.style.minHeight = `${part.length * 20}px`
    return whenNear(block, () =>
      fill(
        block,
        part.map(line => drawLine(line, split)),
      ),
    )
  })
}
