#!/usr/bin/env node
// Multiplies numbers by the first.     xpu with ./scale.mjs 2.5 1 2 3 4
import { mkdir, readFile, writeFile } from "node:fs/promises";

const source = "kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }";

const [factor, ...numbers] = process.argv.slice(2);
process.chdir(process.env.XPU_CONTEXT);
try {
  await mkdir("programs/scale", { recursive: true });
  await writeFile("programs/scale/image", source);
  await writeFile("buffers/x", Float32Array.from(numbers));
  await writeFile("programs/scale/kernels/scale", `global=${numbers.length} ${factor} x\n`);
} catch (error) {
  console.error(`${error.message}: ${await readFile("error")}`.trim());
  process.exit(1);
}

const bytes = Uint8Array.from(await readFile("buffers/x"));
console.log(new Float32Array(bytes.buffer).join("\n"));
