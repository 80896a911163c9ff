export interface Template {
  /** With `<*>` where its lines differ. */
  template: string;
  count: number;
  example: string;
}

interface Cluster {
  words: string[];
  count: number;
  example: string;
}

const ANY = '<*>';
/** A line joins a template that has at least this share of its words. */
const LIKENESS = 0.5;
const MOST_WORDS = 40;
const MOST_PER_BRANCH = 200;
const MOST_BRANCHES = 20_000;

/** Groups lines as Drain does: by their number of words and their first word, and then by likeness. */
export class TemplateMiner {
  private readonly branches = new Map<string, Cluster[]>();

  add(line: string): void {
    const words = line
      .slice(0, 2000)
      .trim()
      .split(/\s+/, MOST_WORDS)
      .map((word) => (/\d/.test(word) ? ANY : word));
    const own = `${words.length} ${words[0] ?? ''}`;
    const name = this.branches.has(own) || this.branches.size < MOST_BRANCHES ? own : `${words.length}`;
    const branch = this.branches.get(name) ?? [];
    this.branches.set(name, branch);

    const likeness = (cluster: Cluster): number =>
      words.filter((word, at) => word === cluster.words[at]).length / words.length;
    const nearest = branch.reduce<Cluster | undefined>(
      (best, each) => (best === undefined || likeness(each) > likeness(best) ? each : best),
      undefined,
    );
    if (nearest === undefined || (likeness(nearest) < LIKENESS && branch.length < MOST_PER_BRANCH)) {
      branch.push({ words, count: 1, example: line.slice(0, 2000) });
      return;
    }
    nearest.count++;
    nearest.words = nearest.words.map((word, at) => (word === words[at] ? word : ANY));
  }

  /** The commonest first. */
  get templates(): Template[] {
    const all = [...this.branches.values()]
      .flat()
      .map(({ words, count, example }) => ({ template: words.join(' '), count, example }));
    return all.sort((a, b) => b.count - a.count);
  }
}
