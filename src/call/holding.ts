/** Whether an answer is held until it is whole, so that it can be judged, stored or replaced, or streams from its head. */
import { headerValue } from '../model/headers.ts'
import type { AnswerHead } from '../model/http.ts'
import { needsBody } from '../policy/verdict.ts'
import { SMALL_BODY_BYTES } from './buffer-budget.ts'
import type { Leg } from './leg.ts'

/** `if_room` is held only while the buffer budget allows. */
export type Holding = 'hold' | 'if_room' | 'stream'

export function statedLength({ status, headers }: AnswerHead): number | null {
  if (status === 204) return 0
  const length = headerValue(headers, 'content-length')
  return length === undefined ? null : Number(length)
}

export function holdingOf({ call, route }: Leg, head: AnswerHead, length: number | null): Holding {
  const { maxBufferBytes, classify } = route.settings
  if (length !== null && length > maxBufferBytes) return 'stream'
  if (/^text\/event-stream/i.test(headerValue(head.headers, 'content-type') ?? '')) return 'stream'
  if (length !== null && length <= SMALL_BODY_BYTES) return 'hold'
  if (call.wantsWhole || needsBody(classify, head)) return 'hold'
  return length === null ? 'stream' : 'if_room'
}
