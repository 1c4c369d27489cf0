import { found, LINE, NAME } from './llhttp.ts'

/** A colon, a space and a line break, which llhttp does not report. */
const PUNCTUATION_BYTES = 4

/** The text of a head, or of trailers, put together from the spans that llhttp has found. A read may end in any span. */
export class Fields {
  /** A request's target, or an answer's reason phrase. */
  line = ''
  bytes = 0
  private list: string[] = []
  private lastKind = LINE

  /** `from` and `to` are places in `found.spans`. */
  add(source: Buffer, from: number, to: number): void {
    if (from === to) return
    const { spans } = found
    const { list } = this
    const textAt = spans[from + 1] as number
    const text = source.toString('latin1', textAt, spans[to - 1])
    for (let i = from; i < to; i += 3) {
      const kind = spans[i] as number
      const piece = text.slice((spans[i + 1] as number) - textAt, (spans[i + 2] as number) - textAt)
      this.bytes += piece.length + (kind === NAME && kind !== this.lastKind ? PUNCTUATION_BYTES : 0)
      if (kind === LINE) this.line += piece
      else if (kind === this.lastKind) list[list.length - 1] += piece
      else list.push(piece)
      this.lastKind = kind
    }
  }

  /** The headers so far. It then begins anew. */
  take(): string[] {
    const { list } = this
    for (let i = 1; i < list.length; i += 2) list[i] = withoutPadding(list[i] as string)
    this.list = []
    this.line = ''
    this.bytes = 0
    this.lastKind = LINE
    return list
  }
}

/** Not `trimEnd`, to which the byte A0 is a space. It ends the UTF-8 of `à`. */
function withoutPadding(value: string): string {
  let end = value.length
  while (end > 0 && value.charCodeAt(end - 1) <= 32) end--
  return end === value.length ? value : value.slice(0, end)
}
