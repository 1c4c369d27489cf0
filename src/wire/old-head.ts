/**
 * Old software writes heads that llhttp refuses although their meaning is plain. Its lenient mode would also let
 * ambiguous framing through, so it stays strict, and a head that it has refused is put right as text and given to it
 * once more. No name or value changes, and llhttp still judges the result.
 */

const BLANK_LINE = /\n\r?\n/
const FRAMING = /^(content-length|transfer-encoding):/i
const REQUEST_LINE = /^([\w!#$%&'*+.^`|~-]+) ([!-~\u0080-\u00ff]+)(?= HTTP\/1\.[01]\r?\n)/
const NOT_IN_A_LINE = /[^\r -~\u0080-\u00ff]/

export interface Mended {
  /** The head as llhttp takes it. */
  readonly bytes: Buffer
  /** How many of the characters last added lie past its end. */
  readonly unused: number
  /** What the caller wrote. llhttp knows a fixed list of methods (Vault's LIST is not on it), so it gets `POST /`. */
  readonly line: { readonly method: string; readonly target: string } | null
}

/** Collects a refused head to its end. */
export class OldHead {
  private readonly isAnswer: boolean
  private text = ''
  /** The last two characters, so that a slow head is not searched again from its start. */
  private tail = ''
  private hasFirstLine = false

  constructor(isAnswer: boolean) {
    this.isAnswer = isAnswer
  }

  get length(): number {
    return this.text.length
  }

  /** Null until the head has ended. */
  add(more: string): Mended | 'not_http' | null {
    const recent = this.tail + more
    this.text += more
    this.tail = recent.slice(-2)
    if (!this.hasFirstLine) {
      if (!more.includes('\n')) return NOT_IN_A_LINE.test(more) ? 'not_http' : null
      if (!(this.isAnswer ? this.text.startsWith('HTTP/') : REQUEST_LINE.test(this.text))) return 'not_http'
      this.hasFirstLine = true
    }
    const blank = BLANK_LINE.exec(recent)
    return blank && this.mend(this.text.length - recent.length + blank.index + blank[0].length)
  }

  private mend(length: number): Mended {
    const head = this.text.slice(0, length)
    const [start = '', method = '', target = ''] = REQUEST_LINE.exec(head) ?? []
    const lines = this.isAnswer ? answerLines(head) : linesOf(`POST /${head.slice(start.length)}`)
    return {
      bytes: Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1'),
      unused: this.text.length - length,
      line: this.isAnswer ? null : { method, target },
    }
  }
}

/** A head's lines, whatever ended them (RFC 9112, 2.2), unfolded (5.2), and with each framing line once (6.3). */
function linesOf(head: string): string[] {
  const lines = head.replace(/\r?\n[ \t]+/g, ' ').split(/\r?\n/)
  const seen = new Set<string>()
  return lines.slice(0, -2).filter((line) => {
    if (!FRAMING.test(line)) return true
    const plain = line.toLowerCase().replace(/:[ \t]*/, ':')
    return !seen.has(plain) && seen.add(plain)
  })
}

/** What RFC 9112 tells a proxy to mend in a response: a space before a colon (5.1), and a length beside chunks (6.3). */
function answerLines(head: string): string[] {
  const lines = linesOf(head.replace(/(\n[\w-]+)[ \t]+:/g, '$1:'))
  const isChunked = lines.some((line) => /^transfer-encoding:\s*chunked/i.test(line))
  const needless = isChunked ? /^content-length:/i : /^transfer-encoding:\s*identity/i
  return lines.filter((line) => !needless.test(line))
}
