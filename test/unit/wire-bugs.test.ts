// No known input throws, so here the bug is put in by the handler.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { Listener } from '../../src/proxy/listener.ts'
import { writeAnswer } from '../../src/proxy/write-answer.ts'
import { Pool } from '../../src/upstream/pool.ts'
import { load } from '../support/configs.ts'

test('a bug met in reading a request ends that connection alone', async () => {
  const errors = []
  const listener = new Listener({
    onRequest(turn) {
      if (turn.target === '/bug') throw new Error('planted')
      writeAnswer(turn, { status: 200, headers: [], body: Buffer.from('fine') }, '', 5000)
    },
    onBroken(line, error) {
      errors.push(error.message)
      line.drop()
    },
  })
  await listener.open({ host: '127.0.0.1', port: 0 }, () => {})
  onTestFinished(() => listener.close())
  const get = async (path) => (await fetch(`http://127.0.0.1:${listener.port}${path}`)).text()

  await expect(get('/bug')).rejects.toThrow('fetch failed')
  expect(await get('/other')).toBe('fine')
  expect(errors).toEqual(['planted'])
})

test('a bug met in reading an answer breaks that attempt alone', async () => {
  const server = createServer((_, response) => response.end('fine')).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const pool = new Pool(
    load({ dependencies: { a: `http://127.0.0.1:${server.address().port}` } }).config.dependencies[0],
  )
  onTestFinished(() => {
    pool.retire()
    server.close()
  })
  const attempt = (onHead) =>
    new Promise((resolve) => {
      const onBreak = (cause, detail) => resolve(`${cause}: ${detail}`)
      const receiver = { onSending() {}, onHead, onData: () => true, onEnd: () => resolve('whole'), onBreak }
      pool.send({ method: 'GET', path: '/', headers: [], body: null, upgrade: null }, receiver)
    })
  const planted = () => {
    throw new Error('planted')
  }

  expect(await attempt(planted)).toBe('cut_body: the answer broke inside Outrigger: planted')
  expect(await attempt(() => {})).toBe('whole')
})
