/** One request from a caller: read it, run it as a call, write the answer. */

import { finished, type Readable } from 'node:stream'
import { Call } from '../call/call.ts'
import { type QueueWrite, runCall } from '../call/lifecycle.ts'
import { discard, type Outcome, refusal } from '../call/outcome.ts'
import type { Roster } from '../call/roster.ts'
import type { Addressed } from '../config/addressing.ts'
import { candidateRoutes, chooseRoute } from '../config/match-route.ts'
import { endToEnd, headerValue } from '../model/headers.ts'
import { type CallRequest, isUpload, isWhole, type Upload } from '../model/http.ts'
import type { RouteSettings } from '../model/settings.ts'
import { parseDuration } from '../model/units.ts'
import { headerLines } from '../wire/message-writer.ts'
import { comesFromWebPage, lendsCredentials, webPageMessage } from './browser-guard.ts'
import { hasLinks, rewriteLinks } from './links.ts'
import type { OpenVisits } from './open-visits.ts'
import { ownError, type Problem, statusOf } from './own-error.ts'
import { markLines, withRetryAdvice } from './reply-headers.ts'
import { type AwaitsBody, RequestBody } from './request-body.ts'
import type { Turn } from './turn.ts'
import { wayBack } from './way-back.ts'
import { writeAnswer } from './write-answer.ts'

export interface Lobby {
  readonly queueWrite: QueueWrite
  readonly mainPort: number
  /** Those that have begun and not ended. */
  readonly visits: OpenVisits<Visit>
  onVisitEnded(): void
}

function isForOutrigger(lowerName: string): boolean {
  return (
    lowerName === 'host' ||
    lowerName === 'content-length' ||
    lowerName === 'expect' ||
    // A request's trailers are not passed on, so they are not announced either.
    lowerName === 'trailer' ||
    lowerName.startsWith('outrigger-')
  )
}

export class Visit implements AwaitsBody {
  place = 0
  private readonly lobby: Lobby
  private readonly roster: Roster
  private readonly addressed: Addressed
  private readonly turn: Turn
  /** The request without its body. */
  private readonly bare: CallRequest
  private readonly candidates: readonly RouteSettings[]
  private body: RequestBody | null = null
  private call: Call | null = null
  private isAnswered = false
  private streaming: Readable | null = null

  constructor(lobby: Lobby, roster: Roster, addressed: Addressed, turn: Turn) {
    const { method, headers, upgrade } = turn
    this.lobby = lobby
    this.roster = roster
    this.addressed = addressed
    this.turn = turn
    this.bare = { method, path: addressed.path, headers: endToEnd(headers, isForOutrigger), body: null, upgrade }
    this.candidates = candidateRoutes(addressed.dependency, this.bare)
  }

  begin(): void {
    const { turn, candidates } = this
    this.lobby.visits.add(this)
    turn.onOver = () => this.end()
    if (!turn.hasBody) {
      this.run(this.bare)
      return
    }
    const maxBufferBytes = Math.max(...candidates.map((route) => route.maxBufferBytes))
    const { stallMs } = (candidates[0] as RouteSettings).timeout
    const limits = { dependency: this.addressed.dependency.name, maxBufferBytes, stallMs }
    this.body = new RequestBody(turn, limits, this.roster.world, this)
    this.body.read()
  }

  onBody(body: Buffer | Upload): void {
    const { method, path, headers, upgrade } = this.bare
    this.run({ method, path, headers, body, upgrade })
  }

  onNoBody(why: Problem): void {
    this.run(this.bare, why)
  }

  /** Ends the call at once, with whatever answer it can still get. */
  hurry(): void {
    this.call?.giveUp()
  }

  private run(asked: CallRequest, known?: Problem): void {
    const { roster, candidates, turn } = this
    const { settings, pastLimit } = chooseRoute(candidates, asked)
    const route = roster.route(this.addressed.dependency, settings)
    const timeout = headerValue(turn.headers, 'outrigger-timeout')
    const timeoutMs = timeout === undefined ? null : parseDuration(timeout)
    const call = new Call(roster, route, asked, timeoutMs ?? null)
    this.call = call

    const problem = known ?? (pastLimit === null ? this.problemWith(call, timeoutMs) : unroutable(pastLimit))
    if (problem) {
      call.note('request', problem.message, 'not sent')
      this.answer(call, refusal(route, problem.reason, problem.message))
      return
    }
    if (this.body?.foundNoRoom) call.note('maxBuffer', "the dependency's buffers are full", 'the body streamed')
    runCall(call, this.lobby.queueWrite)
      .then((outcome) => this.answer(call, outcome))
      .catch((error: unknown) => {
        roster.world.observer.log.error({ id: call.id, err: error }, 'a call broke inside Outrigger')
        turn.line.drop()
      })
  }

  private problemWith(call: Call, timeoutMs: number | null | undefined): Problem | null {
    const { headers, coding } = this.turn
    const { route, request } = call
    const bad = (message: string): Problem => ({ reason: 'bad_request', message })
    if (timeoutMs === undefined) return bad('Outrigger-Timeout must be a duration with a unit, such as 800ms.')
    if (comesFromWebPage(headers) && lendsCredentials(this.roster, route)) return bad(webPageMessage(route))
    if (coding !== undefined && coding.toLowerCase() !== 'chunked') {
      return bad('Transfer-Encoding can only be "chunked". Use Content-Encoding for compression.')
    }
    // Another route might be stricter about this call than the one it would get unread.
    const mustBeRead = this.candidates.length > 1 || route.settings.queue !== null
    if (!isUpload(request.body) || !mustBeRead || !this.body?.foundNoRoom) return null
    return {
      reason: 'bulkhead_full',
      message: `Too many large bodies are waiting for ${route.target.name} (maxBuffer).`,
    }
  }

  private answer(call: Call, outcome: Outcome): void {
    const { turn } = this
    if (turn.isOver) {
      discard(outcome)
      call.finish(null, null)
      return
    }
    this.isAnswered = true
    const { errorResponse } = call.route.settings
    const { timeout } = outcome.route.settings
    const problem = outcome as Problem
    const record = call.finish(outcome, outcome.answer?.status ?? statusOf(problem, errorResponse))
    const answer = outcome.answer ?? ownError(problem, record, errorResponse)

    let headers = withRetryAdvice(answer.headers, call, outcome)
    if (outcome.source !== 'fallback' && outcome.source !== 'queued' && outcome.answer && hasLinks(headers)) {
      const { target } = outcome.route
      headers = rewriteLinks(headers, target, wayBack(turn, this.addressed, target, this.lobby.mainPort))
    }
    if (!isWhole(answer) && answer.status !== 101) {
      const { body } = answer
      this.streaming = body
      // A caller who hangs up destroys it too, but with no error.
      finished(body, () => body.errored && call.world.observer.streamCut(record, body.errored.message))
    }
    writeAnswer(turn, answer, headerLines(headers) + markLines(record), timeout.stallMs)
  }

  private end(): void {
    if (!this.isAnswered) this.call?.giveUp()
    this.streaming?.destroy()
    this.body?.release()
    this.lobby.visits.delete(this)
    this.lobby.onVisitEnded()
  }
}

/** A guess could treat a write as a read, and send it twice. */
function unroutable(pastLimit: string): Problem {
  return { reason: 'too_large', message: `The route depends on the body (match.json), but ${pastLimit}.` }
}
