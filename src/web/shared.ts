import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any one component. */
export class Shared<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  listen(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [, setValue] = useState(shared.value);
  useLayoutEffect(() => {
    setValue(shared.value);
    return shared.listen(setValue);
  }, [shared]);
  return shared.value;
}
