/** The dashboard's page. It holds no data, so anyone may load it; what it shows comes from the API, behind the token. */

import { readFile } from 'node:fs/promises'
import type { FastifyInstance } from 'fastify'
import { packageFile } from '../model/package-file.ts'

const FOLDER = packageFile('dist/dashboard/')

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/dashboard', 'index.html', 'text/html'],
  ['/dashboard.js', 'dashboard.js', 'text/javascript'],
  ['/dashboard.css', 'dashboard.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // No string can become markup, whatever a later change to the page does.
  "require-trusted-types-for 'script'",
]

const HEADERS = {
  'Content-Security-Policy': POLICY.join('; '),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'X-Frame-Options': 'DENY',
  'Cache-Control': 'no-cache',
}

/** A browser never sends a fragment, so the token reaches no log on the way. */
export function dashboardLink(adminUrl: string, token: string): string {
  return `${adminUrl}/#token=${encodeURIComponent(token)}`
}

/** Files are read when asked for, which keeps them out of the start and out of memory. */
export function addDashboard(admin: FastifyInstance): void {
  for (const [path, name, type] of FILES) {
    admin.get(path, async (_request, reply) => {
      const bytes = await readFile(new URL(name, FOLDER))
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(bytes)
    })
  }
}
