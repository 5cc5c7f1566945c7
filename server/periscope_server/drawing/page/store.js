"use strict";
// The page's data: JSON, deflated, in base64 elements that are opened only when they are needed.

const byId = (id) => document.getElementById(id);
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const KEPT_BLOCKS = 32;
const blocks = new Map();

async function unpack(id) {
  // The text follows this script, so that the map shows while it loads. An element is whole once
  // something follows it.
  if (!byId(id)?.nextSibling) await parsed;
  const binary = atob(byId(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

async function passageOf(chunk, blockSize) {
  const number = Math.floor(chunk / blockSize);
  if (!blocks.has(number)) {
    if (blocks.size === KEPT_BLOCKS) blocks.delete(blocks.keys().next().value);
    blocks.set(number, unpack(`text-${number}`));
  }
  return (await blocks.get(number))[chunk % blockSize];
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // strings become text nodes
  return made;
}
