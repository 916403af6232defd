// The form that asks for the token.

import { dropToken, isSignedIn, keepToken } from "./api.js";
import { $, fill } from "./dom.js";

const WRONG = "That is not the token.";

export function setUpSignIn(onToken) {
  $("sign-in").onsubmit = (event) => {
    event.preventDefault();
    const token = $("token").value.trim();
    const fitsAHeader = /^[ -\xff]+$/.test(token);
    fill($("sign-in-problem"), !fitsAHeader && WRONG);
    if (!fitsAHeader) return;
    keepToken(token);
    onToken();
  };
  $("sign-out").onclick = () => {
    dropToken();
    location.reload();
  };
}

export function showSignIn(isNeeded) {
  $("sign-in").hidden = !isNeeded;
  document.querySelector("main").hidden = isNeeded;
  if (isNeeded) {
    if (isSignedIn()) fill($("sign-in-problem"), WRONG);
    dropToken();
    $("search").hidden = true;
    $("forgetting").close();
    $("token").select();
  } else {
    $("token").value = "";
  }
  $("sign-out").hidden = !isSignedIn();
  $("metrics").hidden = isNeeded || isSignedIn(); // a link cannot carry the token
}
