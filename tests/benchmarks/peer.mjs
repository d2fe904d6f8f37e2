// node peer.mjs DIR. Each line in is a call on MemberJunction's PayloadManager, and each line out is its
// answer and median time. Parsing and printing are off the clock.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

const { PayloadManager } = await import(pathToFileURL(join(process.argv[2], 'ai-agents/dist/PayloadManager.js')));
const manager = new PayloadManager();
console.log = console.warn = console.error = () => {};

const wallClock = () => performance.now() / 1e3;
const cpuClock = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
};

function sample(call, clock, budget) {
  const samples = [];
  const start = clock();
  let answer;
  do {
    const before = clock();
    answer = call();
    samples.push(clock() - before);
  } while (clock() - start < budget || (samples.length < 3 && Math.min(...samples) <= 1));
  return { answer, seconds: samples.sort((a, b) => a - b)[samples.length >> 1] };
}

const warmed = new Set();

for await (const line of createInterface({ input: process.stdin })) {
  const { method, args, field, budget, cpu } = JSON.parse(line);
  const run = (seconds) => sample(() => manager[method](...args), cpu ? cpuClock : wallClock, seconds);
  // The first round lets the compiler settle. A long call has settled within itself.
  try {
    const first = run(warmed.has(method) ? 2 * budget : 2);
    warmed.add(method);
    const { answer, seconds } = first.seconds > 0.25 ? first : run(budget);
    process.stdout.write(JSON.stringify({ answer: field ? answer[field] : answer, seconds }) + '\n');
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    process.stdout.write(JSON.stringify({ overflowed: true }) + '\n');
  }
}
