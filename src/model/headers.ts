/**
 * Headers as they crossed the wire: name, value, name, value. Order, case and repeats are kept,
 * and each character stands for one byte (latin1).
 */
export type HeaderList = readonly string[]

export function isNamed(name: string, lowerName: string): boolean {
  return name.length === lowerName.length && name.toLowerCase() === lowerName
}

/** The header's value; repeated lines are joined with commas (RFC 9110, 5.3). */
export function headerValue(headers: HeaderList, lowerName: string): string | undefined {
  let found: string | undefined
  for (let i = 0; i < headers.length; i += 2) {
    if (!isNamed(headers[i] as string, lowerName)) continue
    found = found === undefined ? headers[i + 1] : `${found}, ${headers[i + 1]}`
  }
  return found
}

export function filterHeaders(headers: HeaderList, keep: (lowerName: string) => boolean): string[] {
  const kept: string[] = []
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i] as string
    if (keep(name.toLowerCase())) kept.push(name, headers[i + 1] as string)
  }
  return kept
}

/** `headers` with each header of `overrides` standing in for those of the same name. */
export function overrideHeaders(headers: HeaderList, overrides: HeaderList): string[] {
  const merged = filterHeaders(headers, (name) => headerValue(overrides, name) === undefined)
  merged.push(...overrides)
  return merged
}

export function headerPairs(headers: HeaderList): [name: string, value: string][] {
  const pairs: [string, string][] = []
  for (let i = 0; i < headers.length; i += 2) pairs.push([headers[i] as string, headers[i + 1] as string])
  return pairs
}

/** Headers that describe one connection, not the message (RFC 9110, 7.6.1). */
export const HOP_BY_HOP: ReadonlySet<string> = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'proxy-authenticate',
  'proxy-authorization',
  'te',
  'transfer-encoding',
  'upgrade',
  'http2-settings',
])

const CREDENTIAL_NAME = /auth|cookie|token|secret|passw|credential|session|signature|(?<!idempotency[-_]?)key/

/** Whether a header, by its name, probably says who is calling. */
export function isCredential(lowerName: string): boolean {
  return CREDENTIAL_NAME.test(lowerName)
}

/** The headers that travel on: none that is hop-by-hop, that `Connection` names, or that `isOwn` claims. */
export function endToEnd(headers: HeaderList, isOwn: (lowerName: string) => boolean): string[] {
  const kept = filterHeaders(headers, (name) => !HOP_BY_HOP.has(name) && !isOwn(name))
  const connection = headerValue(headers, 'connection')
  if (connection === undefined || connection === 'keep-alive') return kept
  const named = new Set(connection.toLowerCase().match(/[^,\s]+/g))
  return filterHeaders(kept, (name) => !named.has(name))
}

/** For one message's headers, in either direction. */
export const MAX_HEADER_BYTES = 256 * 1024

const TRACE_NAME =
  /^(trace(parent|state)|baggage|b3|x-b3-.*|(x-)?(request|correlation)-id|(x-ms-)?client-request-id|request-context|x-amzn-trace-id|x-cloud-trace-context|uber-trace-id|x-datadog-.*|sentry-trace|newrelic|x-newrelic-.*|elastic-apm-traceparent|grpc-trace-bin|sw8.*)$/

/** Whether a header carries a trace or request id. */
export function isTrace(lowerName: string): boolean {
  return TRACE_NAME.test(lowerName)
}
