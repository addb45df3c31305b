// An edit redraws the page, so the second click of a double click would press whichever button has
// moved under the pointer, such as the undo button of an earlier edit.
if (!window.hasDoubleClickGuard) {
  window.hasDoubleClickGuard = true;
  let isEditClick = false;
  addEventListener(
    "click",
    (event) => {
      if (event.detail <= 1) {
        isEditClick = Boolean(event.target.closest('[class*="st-key-edit-"] button'));
      } else if (isEditClick) {
        event.stopPropagation();
        event.preventDefault();
      }
    },
    { capture: true },
  );
}
