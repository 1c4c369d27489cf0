/** The address on a receipt. A message's id is its only key, so every other id gets the same answer. */
import { newCallId } from '../call/call.ts'
import { STATUS_PATH } from '../call/queued/answers.ts'
import { headerPairs, headerValue } from '../model/headers.ts'
import { bodyView } from '../queue/body-view.ts'
import type { KeptAnswer } from '../queue/frozen.ts'
import { isMessageId, NO_SUCH_MESSAGE } from '../queue/message.ts'
import { findAnswer, findMessages } from '../queue/rows.ts'
import type { Session, Store } from '../store/store.ts'
import { StoreError } from '../store/store-error.ts'
import { ownError, type Problem } from './own-error.ts'
import type { OwnAnswer } from './proxy.ts'

const NO_STORE = ['Cache-Control', 'no-store']

/** Null for a path that is not a message's. */
export function messageStatus(store: Store, path: string): Promise<OwnAnswer> | null {
  return path.startsWith(STATUS_PATH) ? look(store, path.slice(STATUS_PATH.length)) : null
}

async function look(store: Store, id: string): Promise<OwnAnswer> {
  try {
    const status = isMessageId(id) && store.exists() && (await store.read((session) => statusOf(session, id)))
    if (!status) return refuse({ reason: 'bad_request', status: 404, message: NO_SUCH_MESSAGE })
    const headers = ['Content-Type', 'application/json; charset=utf-8', ...NO_STORE]
    return {
      answer: { status: 200, headers, body: Buffer.from(JSON.stringify(status)) },
      marks: { source: 'queued', id, attempts: 0, reason: null, acted: null },
    }
  } catch (error) {
    if (!(error instanceof StoreError)) throw error
    return refuse({ reason: 'store_unavailable', message: error.message })
  }
}

function refuse(problem: Problem): OwnAnswer {
  const id = newCallId()
  const answer = ownError(problem, { id, dependency: null, route: null, acted: null }, null)
  return {
    answer: { ...answer, headers: [...answer.headers, ...NO_STORE] },
    marks: { source: 'error', id, attempts: 0, reason: problem.reason, acted: null },
  }
}

async function statusOf(session: Session, id: string): Promise<object | undefined> {
  const message = (await findMessages(session.db, [id])).get(id)
  if (!message) return undefined
  const { state, attempts, reason } = message
  // A person's verdict overrules whatever the dependency last said.
  const answer = state === 'pending' || reason === 'resolved' ? undefined : await findAnswer(session, id)
  return { id, state, attempts, response: answer ? responseOf(answer) : null }
}

function responseOf({ status, headers, body, isCut }: KeptAnswer): object {
  const names = headerPairs(headers)
    .map(([name]) => name.toLowerCase())
    .filter((name) => name !== 'set-cookie')
  return {
    status,
    headers: Object.fromEntries(names.map((name) => [name, headerValue(headers, name)])),
    ...(isCut ? { body: null, bodyEncoding: null } : bodyView(headers, body)),
  }
}
