// How the pane and the answers to /tm look. Colours are theme keys, so they follow the user's theme.
/** @import { Elements, RenderPropsOf, TextProps } from 'claude-code' */

/**
 * What `tm feed` prints.
 * @typedef {object} Feed
 * @property {string} status
 * @property {{text: string, tone: string}[]} rows the end of the timeline, fitted to the pane
 * @property {string[]} toasts those raised since the cursor that was passed
 * @property {string} cursor
 * @property {string[]} watch the feed changes only when one of these files does
 */

/** @typedef {Pick<Elements[keyof Elements], 'Box' | 'Text'>} Kit */

/** @type {Record<string, TextProps>} */
const TONES = {
  dim: { dimColor: true },
  good: { color: 'success' },
  bad: { color: 'error' },
  warn: { color: 'warning' },
  prompt: { color: 'suggestion', weight: 'semibold' },
}

/**
 * Draws the pane, and says how much room it has for the timeline's rows.
 * @param {Kit} kit
 * @param {RenderPropsOf['Pane']} pane
 * @param {Feed} feed
 */
export function drawPane({ Box, Text }, pane, feed) {
  // Above the prompt every line is taken from the conversation, so only the dock has blank ones.
  const gap = pane.placement === 'inline' ? 0 : 1
  const room = { columns: Math.max(pane.bodyColumns - 2, 20), rows: Math.max(pane.scroll.bodyRows - 1 - gap, 1) }
  const heading = Box({
    justifyContent: 'space-between',
    marginBottom: gap,
    children: [
      Text({ weight: 'semibold', children: 'Timeline' }),
      Text({ dimColor: true, wrap: 'truncate-end', children: '/tm undo · /tm revert N · /tm-pane closes' }),
    ],
  })
  const rows = feed.rows
    .slice(-room.rows)
    .map(row => Text({ ...TONES[row.tone], wrap: 'truncate-end', children: row.text || ' ' }))
  return { tree: Box({ flexDirection: 'column', paddingX: 1, children: [heading, ...rows] }), room }
}

/**
 * Draws one /tm and its answer as a block of the conversation.
 * @param {Kit} kit
 * @param {{args: string, text: string}} answer
 */
export function drawAnswer({ Box, Text }, { args, text }) {
  return Box({
    flexDirection: 'column',
    marginTop: 1,
    children: [
      Text({ color: 'suggestion', weight: 'semibold', children: `❯ /tm ${args}`.trimEnd() }),
      Box({ paddingLeft: 2, children: Text({ children: text }) }),
    ],
  })
}
