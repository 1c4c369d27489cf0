export const NO_BYTES = Buffer.alloc(0)

/** A body that is being collected. It copies each piece, so they may be borrowed. */
export class HeldBytes {
  length = 0
  /** The length that the sender has stated, if it is to be held whole. */
  expected = 0
  private bytes = NO_BYTES

  add(piece: Buffer): void {
    const length = this.length + piece.length
    if (length > this.bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(length, this.expected, 2 * this.length))
      if (this.length > 0) this.bytes.copy(larger, 0, 0, this.length)
      this.bytes = larger
    }
    this.bytes.set(piece, this.length)
    this.length = length
  }

  /** Everything so far, which is then let go of. */
  take(): Buffer {
    const { bytes, length } = this
    this.bytes = NO_BYTES
    this.length = 0
    return length === bytes.length ? bytes : bytes.subarray(0, length)
  }
}
