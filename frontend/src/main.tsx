import { createRoot } from "react-dom/client";
import { App } from "./App";
import { watchConnection } from "./api/connection";
import "./styles/index.css";

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
void watchConnection();
