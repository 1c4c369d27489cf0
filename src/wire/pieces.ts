/**
 * Memory for the pieces of a streamed body, used again once a socket has sent them. New memory for each piece would
 * cost more than the copying does, in page faults and in the full garbage collections that it sets off.
 */
const SMALLEST_BYTES = 16 * 1024
const MOST_SPARE = 8

/** By size, which is a power of two. */
const spares = new Map<number, ArrayBufferLike[]>()
const lent = new WeakSet<Buffer>()

/** A copy of `borrowed` for a stream, whose one reader must not keep it after writing it to a socket. */
export function pieceOf(borrowed: Buffer): Buffer {
  if (borrowed.length < SMALLEST_BYTES) return Buffer.from(borrowed)
  const size = 2 ** Math.ceil(Math.log2(borrowed.length))
  const piece = Buffer.from(spares.get(size)?.pop() ?? Buffer.allocUnsafeSlow(size).buffer, 0, borrowed.length)
  piece.set(borrowed)
  lent.add(piece)
  return piece
}

/** Any Buffer that did not come from `pieceOf` is left alone. */
export function recycle(piece: Buffer): void {
  if (!lent.delete(piece)) return
  const { buffer } = piece
  const spare = spares.get(buffer.byteLength) ?? []
  if (spare.length < MOST_SPARE) spare.push(buffer)
  spares.set(buffer.byteLength, spare)
}
