/** Any JSON value: an attribute, or a fact behind a reason. */

import { useState } from "react";
import { Fields, Some } from "../ui/Section";

const LONGEST = 240;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isRecord(value) || value === "" ? JSON.stringify(value) : String(value ?? "none");
}

export function Value({ of: value }: { of: unknown }) {
  if (isRecord(value) && Object.keys(value).length > 0) return <Values of={value} />;
  const isRow = (item: unknown) => isRecord(item) || (typeof item === "string" && item.length > 12);
  if (Array.isArray(value) && value.some(isRow)) {
    return (
      <div className="value-list">
        <Some of={value} first={6}>
          {(item) => <Value of={item} />}
        </Some>
      </div>
    );
  }
  return <LongText text={inline(value)} />;
}

export function Values({ of: values }: { of: Readonly<Record<string, unknown>> }) {
  const rows = Object.entries(values).map(([key, value]) => [key, <Value key={key} of={value} />]);
  return <Fields rows={Object.fromEntries(rows)} />;
}

function LongText({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > LONGEST;
  return (
    <span className="value">
      {isCut ? text.slice(0, LONGEST) : text}
      {isCut && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          … all
        </button>
      )}
    </span>
  );
}
