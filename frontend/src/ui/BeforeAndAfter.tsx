interface Props {
  label: string;
  rows: readonly (readonly [name: string, before: string, after: string])[];
}

export function BeforeAndAfter({ label, rows }: Props) {
  return (
    <table className="before-and-after" aria-label={label}>
      <thead>
        <tr>
          <td />
          <th>Before</th>
          <th>After</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(([name, before, after]) => (
          <tr key={name}>
            <th scope="row" className="clip" title={name}>
              {name}
            </th>
            <td className="mono">{before}</td>
            <td className="mono">{after}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
