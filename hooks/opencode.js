// Records OpenCode's work with timemachine. Written by `tm init`; `tm init --undo` removes it.
import { execFile } from 'node:child_process'

const TM = '%s'

/**
 * @typedef {{sessionID?: string, info?: {id: string, parentID?: string}, part?: {state?: {status: string}}}} Properties
 * @param {{directory: string, client: {tui: {showToast(toast: object): Promise<unknown>}}}} context
 */
export const Timemachine = async ({ directory, client }) => {
  /** The session that each subagent's belongs to. @type {Map<string | undefined, string>} */
  const roots = new Map()

  /**
   * Hands tm one event. It never rejects, which would fail the tool call.
   * @param {string | undefined} session
   * @param {object} fields
   */
  async function send(session, fields) {
    try {
      const payload = JSON.stringify({ cwd: directory, root: roots.get(session), ...fields })
      const reply = await new Promise(resolve => {
        const child = execFile(TM, ['hook', '--agent', 'opencode'], { timeout: 60_000 }, (_, stdout) => resolve(stdout))
        child.stdin?.on('error', () => {}).end(payload)
      })
      if (reply) client.tui.showToast({ body: { message: JSON.parse(reply).systemMessage, variant: 'warning' } }).catch(() => {})
    } catch {
      // tm is missing or has crashed; `tm status` says so.
    }
  }

  /** @type {(input: {sessionID: string}, output: object) => Promise<void>} */
  const forward = (input, output) => send(input.sessionID, { input, output })
  return {
    'chat.message': forward,
    'tool.execute.before': forward,
    'tool.execute.after': forward,
    /** @param {{event: {type: string, properties: Properties}}} _ */
    async event({ event }) {
      const { sessionID, info, part } = event.properties ?? {}
      if (event.type === 'session.created' && info?.parentID) roots.set(info.id, roots.get(info.parentID) ?? info.parentID)
      if (['session.created', 'session.idle'].includes(event.type) || part?.state?.status === 'error') await send(sessionID, { event })
    },
  }
}
