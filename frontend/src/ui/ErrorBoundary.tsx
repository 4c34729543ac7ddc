import { Component, type ReactNode } from "react";
import { ErrorNote } from "./Alerts";

/** Keeps an error in one part from blanking the whole page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <ErrorNote error={this.state.error}>
        <button type="button" onClick={() => this.setState({ error: undefined })}>
          Try again
        </button>
      </ErrorNote>
    );
  }
}
