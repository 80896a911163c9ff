const REQUIREMENT = /^(!?)\s*([^\s=!<>(]+)\s*(==?|!=|[<>]|in\b|notin\b)?\s*\(?([^)]*)/;

/** Whether the API server would give a pod with these labels to that selector, which it has already accepted. */
export function matchesSelector(selector: string, labels: Record<string, string> = {}): boolean {
  return selector.split(/,(?![^(]*\))/).every((requirement) => {
    const [, not, key, operator, operand = ''] = REQUIREMENT.exec(requirement.trim()) ?? [];
    if (key === undefined) return true;
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === undefined) return (value === undefined) === (not === '!');
    if (operator === '<') return Number(value) < Number(operand);
    if (operator === '>') return Number(value) > Number(operand);
    const isAmong = operand.split(',').some((each) => each.trim() === value);
    return isAmong !== (operator === '!=' || operator === 'notin');
  });
}
