import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, expect, test } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { inTurn } from '../../support/behind.ts'
import { answerText, ask, dial, requestText } from './raw.ts'
import { sharedSidecar, sharedVendor } from './shared.ts'

const vendor = await sharedVendor()
const echo = new WebSocketServer({ host: '127.0.0.1', port: 0, perMessageDeflate: true })
await once(echo, 'listening')
afterAll(() => echo.close())
echo.on('connection', (socket, { headers }) => {
  socket.on('message', (data) => socket.send(data)).send(headers.authorization)
})
const sidecar = await sharedSidecar({
  api: { url: vendor.url, cache: { freshFor: '1m' }, routes: [{ name: 'off', match: '/off', enabled: false }] },
  brief: { url: vendor.url, retry: false, timeout: { attempt: '700ms', total: '700ms', stall: '300ms' } },
  fragile: { url: vendor.url, retry: false, breaker: { consecutive: 1, openFor: '8s' } },
  echo: { url: `http://127.0.0.1:${echo.address().port}`, headers: { Authorization: 'Bearer key' } },
})
const { port } = sidecar
const handshake = (path) => requestText(`GET ${path}`, ['Connection: keep-alive, Upgrade', 'Upgrade: WebSocket'])
const SWITCH = answerText('101 Switching Protocols', ['Upgrade: websocket', 'Connection: Upgrade'])

async function openTunnel(path) {
  vendor.reply = SWITCH
  const caller = dial(port).write(handshake(path))
  expect((await caller.message()).status).toBe(101)
  return [caller, vendor.seen.at(-1).peer]
}

test('a real client and server agree on extensions, trade large messages and close cleanly', async () => {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/echo`, ['chat'])
  expect(String((await once(socket, 'message'))[0])).toBe('Bearer key')
  expect([socket.protocol, socket.extensions, await sidecar.inFlight()]).toEqual(['chat', 'permessage-deflate', []])
  const bytes = randomBytes(5_000_000)
  socket.send(bytes)
  expect(bytes.equals((await once(socket, 'message'))[0])).toBe(true)
  socket.close(4001)
  expect((await once(socket, 'close'))[0]).toBe(4001)
})

test('a handshake is retried, and bytes that came with it from either side are kept', async () => {
  vendor.reply = inTurn(
    () => answerText('503 Busy', [], ''),
    () => `${SWITCH}early answer`,
  )
  const caller = dial(port).write(`${handshake('/api')}early frame`)
  const answer = await caller.message()
  expect([answer.status, answer.header('outrigger-attempts'), answer.header('upgrade')]).toEqual([
    101,
    '2',
    'websocket',
  ])
  await expect.poll(() => [caller.text, vendor.seen[1].peer.text]).toEqual(['early answer', 'early frame'])
})

test('a handshake meets the kill switch, the timeouts and the breaker, but never the cache', async () => {
  expect((await ask(port, handshake('/api/off'))).header('outrigger-reason')).toBe('disabled')
  await ask(port, requestText('GET /api/cached'))
  await openTunnel('/api/cached')
  vendor.reply = () => {}
  expect((await ask(port, handshake('/brief'))).status).toBe(504)
  vendor.reply = answerText('500 Oops', [], 'x'.repeat(2_000_000))
  expect((await ask(port, handshake('/fragile'))).body).toHaveLength(2_000_000)
  expect((await ask(port, handshake('/fragile'))).header('outrigger-reason')).toBe('breaker_open')
})

test('no timeout ends a quiet tunnel', async () => {
  const [caller, theirs] = await openTunnel('/brief')
  await sleep(900)
  theirs.write('still here')
  expect(await caller.until((text) => text)).toBe('still here')
})

test.each([
  ['dependency', 1],
  ['caller', 0],
])('a tunnel that the %s has stopped reading is closed after timeout.stall', async (_, deaf) => {
  const ends = await openTunnel('/brief')
  ends[deaf].socket.pause()
  ends[1 - deaf].socket.write(Buffer.alloc(64_000_000))
  await expect.poll(() => ends[1 - deaf].socket.destroyed, { timeout: 10_000 }).toBe(true)
})

test.each(['end', 'destroy', 'resetAndDestroy'])('when either side goes (%s), so does the other', async (way) => {
  for (const side of [0, 1]) {
    const ends = await openTunnel('/api')
    ends[side].socket[way]()
    expect(await ends[1 - side].closed).not.toBe('open')
  }
})
