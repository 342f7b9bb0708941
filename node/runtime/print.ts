/** Prints `answer` as JSON or as text, as `--json` says. */
export function print<Answer>({ json }: { json?: boolean }, answer: Answer, toText: (answer: Answer) => string): void {
  console.log(json ? JSON.stringify(answer, null, 2) : toText(answer));
}
