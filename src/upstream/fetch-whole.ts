import type { Clock } from '../model/clock.ts'
import type { AnswerHead, WholeAnswer } from '../model/http.ts'
import { HeldBytes } from '../wire/held-bytes.ts'
import type { Outgoing, Transport } from './transport.ts'

const MAX_BYTES = 8 * 2 ** 20

/** One request of Outrigger's own, under no policy. It resolves to the answer, or to what went wrong. */
export function fetchWhole(
  transport: Transport,
  request: Pick<Outgoing, 'method' | 'path' | 'headers'> & { body: Buffer | null },
  timeoutMs: number,
  clock: Clock,
): Promise<WholeAnswer | string> {
  return new Promise((resolve) => {
    const body = new HeldBytes()
    let head: AnswerHead
    const timer = clock.after(timeoutMs, () => giveUp('no answer in time'))
    const finish = (result: WholeAnswer | string): void => {
      timer.cancel()
      resolve(result)
    }
    const giveUp = (why: string): void => {
      sending.abort()
      finish(why)
    }
    const sending = transport.send(
      { ...request, length: null, upgrade: null, needsNewConnection: true },
      {
        onSending: () => {},
        onHead: (received) => {
          head = received
        },
        onData: (chunk) => {
          body.add(chunk)
          if (body.length > MAX_BYTES) giveUp('the answer is larger than 8MiB')
          return true
        },
        onEnd: () => finish({ ...head, body: body.take() }),
        onUpgrade: (_head, socket) => socket.destroy(),
        onBreak: (_cause, detail) => finish(detail),
      },
    )
  })
}
