import { Shared } from './shared.js';

type Theme = 'light' | 'dark';

const NAME = 'stagewatch.theme';
const system = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = (): Theme => (system.matches ? 'dark' : 'light');

export const theme = new Shared<Theme>('light');

function apply(): void {
  const chosen = localStorage.getItem(NAME);
  const now = chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
  document.documentElement.style.colorScheme = now;
  theme.set(now);
}

apply();
system.addEventListener('change', apply);

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = theme.value === 'dark' ? 'light' : 'dark';
  if (other === systemTheme()) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, other);
  apply();
}
