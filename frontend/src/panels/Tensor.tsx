/** One end of an edge, in a line or in full. */

import { formatColor } from "../canvas";
import type { Device, Port } from "../graph/model";
import { isBlank, isTensor, logicalFormat, physical, shapeText, shortDtype } from "../graph/ports";
import { useTheme } from "../state/preferences";
import { Fields } from "../ui/Section";
import { bytes } from "../ui/text";
import { Value, Values } from "./Value";

function Side({ side }: { side: Device }) {
  const background = formatColor(side.format, useTheme());
  const extras = [
    side.c0 && side.c0 !== side.shape?.at(-1) && `C0=${side.c0}`,
    (side.groups ?? 1) > 1 && `groups=${side.groups}`,
    side.reshape_type && `reshape=${side.reshape_type}`,
  ];
  return (
    <span className="tensor">
      <i style={{ background }} />
      {side.format} {shortDtype(side.dtype)} {shapeText(side.shape)}{" "}
      <span className="muted">{extras.filter(Boolean).join(" ")}</span>
    </span>
  );
}

/** The side that applies. */
export function TensorLine({ port }: { port: Port }) {
  if (isBlank(port)) return <span className="muted">not described</span>;
  return isTensor(port) ? (
    <Side side={physical(port)} />
  ) : (
    <span className="tensor">{port.dtype}</span>
  );
}

export function rangesText(ranges: Port["shape_range"]): string | undefined {
  const text = ([low, high]: readonly [number, number]) =>
    low === high ? String(low) : `${low}…${high === -1 ? "∞" : high}`;
  return ranges?.map(text).join(", ");
}

export function TensorDetails({ port }: { port: Port }) {
  const { tensor, ...attrs } = port.attrs ?? {};
  const logical = {
    dtype: port.dtype,
    shape: port.shape,
    format: port.device ? logicalFormat(port) : port.format,
  };
  return (
    <>
      <Fields
        rows={{
          logical: <TensorLine port={logical} />,
          device: port.device && <Side side={port.device} />,
          "shape range": rangesText(port.shape_range),
          "value range": rangesText(port.value_range),
        }}
      />
      {tensor !== undefined && <RuntimeTensor tensor={tensor} />}
      {Object.keys(attrs).length > 0 && (
        <details>
          <summary>Port attributes</summary>
          <Values of={attrs} />
        </details>
      )}
    </>
  );
}

/** What `bind-tensors` leaves on an output. */
function RuntimeTensor({ tensor }: { tensor: unknown }) {
  const size = (tensor as { byte_size?: unknown } | null)?.byte_size;
  return (
    <details open>
      <summary>Runtime tensor{typeof size === "number" && `, ${bytes(size)}`}</summary>
      <Value of={tensor} />
    </details>
  );
}
