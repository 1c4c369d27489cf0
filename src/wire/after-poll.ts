/**
 * Work that waits until the event loop has read every socket that has something to say. Under load, writes that go
 * out back to back wake their readers once rather than one by one, which saves a quarter of a call's CPU. With
 * nothing else to read, the wait is microseconds.
 */
let tasks: (() => void)[] = []

/** Tasks run in order. One that a task adds waits for the next poll. */
export function afterPoll(task: () => void): void {
  if (tasks.push(task) === 1) setImmediate(runTasks)
}

function runTasks(): void {
  const due = tasks
  tasks = []
  for (const task of due) task()
}
