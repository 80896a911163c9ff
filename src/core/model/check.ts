/** One of the doctor's findings. Unless all is well, its text says what to do. */
export interface Check {
  name: string;
  state: 'ok' | 'warning' | 'failed';
  text: string;
}
