import { isNameOf, mayBeCut, withoutDots } from '../model/names.js';
import { isProvisional, podOfKey } from '../model/observations.js';
import { HASHED_STEM_CHARS, serviceWithPod } from '../model/predictors.js';

/** No job or pod of a submission with a shorter key has its name cut or hashed. */
const LEAST_LONG_CHARS = 20;
const MOST_VERDICTS = 50_000;

/**
 * Knows which keys may be one submission's. Kubernetes takes no dots in a service's name, and cuts or hashes
 * long names, so what a job or a pod prints is at first kept under an alias of its submission's key.
 */
export class Spellings {
  /** By their spelling without dots. */
  private readonly dotted = new Map<string, string>();
  /** Both by the start that even a hashed name keeps. */
  private readonly long = new Map<string, Set<string>>();
  private readonly cut = new Map<string, Set<string>>();
  private readonly verdicts = new Map<string, boolean>();

  add(key: string): void {
    const pod = podOfKey(key);
    if (pod !== null || mayBeCut(key)) addTo(this.cut, key);
    if (isProvisional(key)) return;
    if (key.includes('.')) this.dotted.set(withoutDots(key), key);
    if (key.length >= LEAST_LONG_CHARS) addTo(this.long, key);
  }

  /** The keys that this one may stand for. */
  ownersOf(alias: string): string[] {
    const dotted = this.dotted.get(alias);
    if (dotted !== undefined) return [dotted];
    const family = this.cut.get(familyOf(alias))?.has(alias) === true ? this.long.get(familyOf(alias)) : [];
    return [...(family ?? [])].filter((key) => !this.dotted.has(key) && this.isAliasOf(alias, key));
  }

  /** The keys that may stand for this one. */
  aliasesOf(key: string): string[] {
    if (isProvisional(key)) return [];
    const cut = [...(this.cut.get(familyOf(key)) ?? [])].filter((alias) => this.isAliasOf(alias, key));
    return key.includes('.') ? [withoutDots(key), ...cut] : cut;
  }

  private isAliasOf(alias: string, key: string): boolean {
    const pod = podOfKey(alias);
    if (pod === null) return alias.length < key.length && isNameOf(alias, key);
    // Each try costs dozens of hashes.
    const verdict = this.verdicts.get(`${pod} ${key}`) ?? serviceWithPod(key, pod) !== undefined;
    if (this.verdicts.size > MOST_VERDICTS) this.verdicts.clear();
    this.verdicts.set(`${pod} ${key}`, verdict);
    return verdict;
  }
}

function familyOf(key: string): string {
  return withoutDots((podOfKey(key) ?? key).slice(0, HASHED_STEM_CHARS));
}

function addTo(families: Map<string, Set<string>>, key: string): void {
  families.set(familyOf(key), (families.get(familyOf(key)) ?? new Set<string>()).add(key));
}
