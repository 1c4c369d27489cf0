/**
 * Any web page open in a developer's browser can send requests to a port on their machine. Through Outrigger those
 * would carry the configured credentials, so they are refused.
 */
import type { Roster } from '../call/roster.ts'
import type { Route } from '../call/route.ts'
import { type HeaderList, headerValue } from '../model/headers.ts'
import { addsCredentials } from '../upstream/credentials.ts'

export function comesFromWebPage(headers: HeaderList): boolean {
  const site = headerValue(headers, 'sec-fetch-site')
  // `none` is an address that the user typed.
  if (site !== undefined) return site !== 'none'
  if (headerValue(headers, 'origin') !== undefined) return true
  // A page whose own host name has been pointed at this machine sends neither of those.
  return (
    headerValue(headers, 'accept-language') !== undefined &&
    headerValue(headers, 'user-agent')?.startsWith('Mozilla/5') === true
  )
}

export function lendsCredentials(roster: Roster, { target, settings }: Route): boolean {
  const backup = settings.failover && roster.dependencies.get(settings.failover.to)?.settings
  return addsCredentials(target, settings) || (backup?.routes.some((route) => addsCredentials(backup, route)) ?? false)
}

export function webPageMessage({ label }: Route): string {
  return `This call looks as if a web page made it (Origin, Sec-Fetch-Site or a browser's headers), and Outrigger would add the credentials of ${label} to it. Call it from the application without those headers, or set them under "headers".`
}
