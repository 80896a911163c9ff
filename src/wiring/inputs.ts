export { inputsAt } from '../sources/files/inputs.js';
