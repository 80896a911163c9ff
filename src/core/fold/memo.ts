const MOST_REMEMBERED = 200;
const LONGEST_NAME = 100;

/** A pure function of a name, which remembers its latest answers: a log uses a few names over and over. */
export function remembering<Answer extends object | string>(
  answerOf: (name: string) => Answer,
): (name: string) => Answer {
  const answers = new Map<string, Answer>();
  return (name) => {
    if (name.length > LONGEST_NAME) return answerOf(name);
    const known = answers.get(name);
    if (known !== undefined) return known;
    if (answers.size === MOST_REMEMBERED) answers.clear();
    const answer = answerOf(name);
    answers.set(name, answer);
    return answer;
  };
}
