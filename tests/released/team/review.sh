# A scripted reviewer. Its hash is part of the stored keys, so never edit it.
case "$RB_PR_NUMBER" in
2) echo '{"findings": [{"file": "shop.py", "start_line": 6, "message": "This is the dearest."}]}' ;;
*) echo '{"findings": []}' ;;
esac >"$RB_OUT"
