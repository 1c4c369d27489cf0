import fc from 'fast-check'
import { expect, test } from 'vitest'
import { candidateRoutes } from '../../src/config/match-route.ts'
import { climbsOut } from '../../src/config/path-segments.ts'
import { PathTree } from '../../src/config/path-tree.ts'
import { parseJson } from '../../src/model/json.ts'
import { formatGivenShare, parseDuration, parsePercent, parseSize } from '../../src/model/units.ts'
import { retryAfterMs } from '../../src/policy/backoff.ts'
import { rewriteLinks } from '../../src/proxy/links.ts'
import { fill } from '../../src/proxy/own-error.ts'
import { withQuery } from '../../src/upstream/credentials.ts'

/** Text made of a parser's own marks. One in five is a short run repeated up to the header limit, to find a hang. */
function textOf(...marks) {
  const mixed = (maxLength) =>
    fc
      .array(
        fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...marks) }, fc.string({ unit: 'binary', maxLength: 2 })),
        { maxLength },
      )
      .map((parts) => parts.join(''))
  const long = fc.tuple(mixed(2), mixed(3), mixed(2)).map(([start, run, end]) => start + ''.padEnd(250_000, run) + end)
  return fc.oneof({ weight: 4, arbitrary: mixed(12) }, long)
}

const holds = (...parts) => fc.assert(fc.property(...parts), { numRuns: 300 })
const isAmount = (value) => value === undefined || value === null || (Number.isFinite(value) && value >= 0)

test('a duration, size or share is a finite amount or nothing', () => {
  holds(textOf('1', '999999999', '.', ' ', '-', 'e', 'ms', 's', 'h', 'KiB', 'GB', '%'), (text) => {
    expect([parseDuration(text), parseSize(text), parsePercent(text)].every(isAmount)).toBe(true)
  })
})

test('Retry-After is a finite wait or nothing', () => {
  const text = textOf('9', '.', '-', ' ', 'Sun, ', '06 Nov 1994', ' 08:49:37 ', 'GMT', ':')
  holds(text, text, (value, date) => {
    expect(isAmount(retryAfterMs(['Retry-After', value, 'Date', date], 0))).toBe(true)
  })
})

test('any path gets a route under any pattern, and keeps an injected query', () => {
  const text = textOf('/', '*', '*a', 'a', ':id', '..', '.', '%2e', '%2f', '%', '\\', ';', '?', '#', '&', '=')
  const route = (path) => ({ match: { methods: [], path, headers: [], json: [] } })
  holds(text, text, (pattern, path) => {
    const routes = [route(`/${pattern.slice(0, 200)}`), route(null)]
    expect(candidateRoutes({ routes }, { method: 'GET', path: `/${path}`, headers: [] })).toHaveLength(1)
    expect(climbsOut(`/../${path}`)).toBe(true)
    expect(/[?&]key=1$/.test(withQuery(`/${path}`, [['key', '1']]).split('#')[0])).toBe(true)
  })
})

test('the patterns that fit a path are those whose regular expression does, in the order written', () => {
  const pathOf = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 3 }).map((all) => `/${all.join('/')}`)
  const expressionOf = (pattern) =>
    pattern
      .replace(/\/\*$/, '~')
      .replace(/:id|\*/g, '[^/]*')
      .replace('~', '(/.*)?')
  const patterns = fc.array(fc.option(pathOf('a', 'b', 'ab', ':id', '*', 'a*', '*b')), { minLength: 1, maxLength: 30 })
  holds(patterns, pathOf('a', 'b', 'ab', 'c'), (written, path) => {
    const bare = (text) => (text === '/' ? '' : text)
    const fits = (pattern) => pattern === null || new RegExp(`^${expressionOf(bare(pattern))}$`).test(bare(path))
    const expected = [...written.keys()].filter((place) => fits(written[place]))
    expect(new PathTree(written).fitting(`${path}?a=/b`)).toEqual(expected)
  })
})

test('a Link or Location that does not name the dependency stays as it is', () => {
  const target = { origin: 'https://api.example', basePath: '', query: [['key', 'secret']] }
  const text = textOf(
    '<',
    '>',
    '"',
    '\\',
    ',',
    ';',
    ' ',
    '//',
    'https://',
    'b.example',
    '[',
    '@',
    '?',
    '&',
    '=',
    '#',
    '%',
  )
  holds(text, (value) => {
    const [, link, , location] = rewriteLinks(['Link', value, 'Location', value], target, {
      url: 'http://me',
      path: '',
    })
    // A bare path does name it.
    if (!/(^|<)\//.test(value)) expect(link === value && location === value).toBe(true)
  })
})

test('a template takes any value as text', () => {
  const text = textOf('{{', '}}', '{', ' ', 'message', 'constructor', '$&', '"', '\\')
  holds(text, text, (template, message) => {
    expect(fill(template, {}, 'text/xml') === template).toBe(true)
    expect(JSON.parse(fill('"{{message}}"', { message }, 'application/json')) === message).toBe(true)
  })
})

test('JSON is read exactly when it is JSON within the depth limit', () => {
  holds(fc.json(), (text) => parseJson(text) !== undefined)
  holds(textOf('[', ']', '{', '}', '"', '\\', ':', ',', ' ', '1234567890123456', '.'), (text) => {
    const document = parseJson(text)
    expect(() => document === undefined || JSON.parse(text)).not.toThrow()
  })
})

test('a share is shown as it was written', () => {
  const written = Array.from({ length: 1001 }, (_, tenths) => `${tenths / 10}%`)
  expect(written.map((text) => formatGivenShare(parsePercent(text)))).toEqual(written)
})
