/** What Outrigger says about an answer, beside the answer's own headers. */
import type { Call } from '../call/call.ts'
import type { Outcome } from '../call/outcome.ts'
import { STOP_RETRYING } from '../call/retry.ts'
import { type HeaderList, overrideHeaders } from '../model/headers.ts'
import type { CallRecord } from '../model/record.ts'
import { idempotencyKey } from '../policy/effect.ts'

const DO_NOT_RETRY: HeaderList = STOP_RETRYING.flatMap((name) => [name, 'false'])

export type Marks = Pick<CallRecord, 'source' | 'id' | 'attempts' | 'reason' | 'acted'>

export function markLines({ source, id, attempts, reason, acted }: Marks): string {
  let lines = `Outrigger-Source: ${source ?? 'error'}\r\nOutrigger-Id: ${id}\r\nOutrigger-Attempts: ${attempts}\r\n`
  if (reason !== null) lines += `Outrigger-Reason: ${reason}\r\n`
  if (acted !== null) lines += `Outrigger-Acted: ${acted}\r\n`
  return lines
}

/** An SDK's three attempts and Outrigger's three must not make nine, and an SDK must not repeat what may have acted. */
export function withRetryAdvice(headers: HeaderList, call: Call, { verdict, source }: Outcome): HeaderList {
  if (verdict === 'success' || source === 'cache' || source === 'stale') return headers
  const isFailingFast = verdict === null || source === 'fallback' || call.wasDeniedRetry
  // A key that Outrigger generated would be another one on the SDK's next try.
  const isUnsafe =
    call.effect !== 'read' && call.maybeActed && idempotencyKey(call.route.settings, call.request.headers) === undefined
  return call.attempts > 1 || isFailingFast || isUnsafe ? overrideHeaders(headers, DO_NOT_RETRY) : headers
}
