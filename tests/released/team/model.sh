# A scripted model. Its hash is part of the stored keys, so never edit it.
prompt=$(cat)
printf '%s\n' "$prompt" | head -n 1 >>"$MODEL_CALLS"
say() { printf '%s\n' "$1"; }
run() { say '{"tool": "run", "arguments": {"command": "'"$1"'"}}'; }
test_for() { say '{"reasoning": "Read it.", "kind": "behavioural", "code": ". ./rates.rb\ntest '"$1"'\n"}'; }
grades='{"correctness": 1, "relevance": 0.5, "clarity": 1, "consistency": 1, "language": 1}'
case "$prompt" in
*"Label this pull request"*) say '{"domain": "New Feature Additions", "difficulty": "low", "effort": 1}' ;;
*"We are building a benchmark"*"Nice name"*) say '{"reasoning": "Praise.", "verdict": "acknowledgement", "category": "maintainability"}' ;;
*"We are building a benchmark"*) say '{"reasoning": "Checkable.", "verdict": "verifiable", "category": "robustness"}' ;;
*"We need an environment"*) say '{"reasoning": "A shell can read it.", "test": "sh run-test.sh"}' ;;
*"Write a hidden test"*"VAT is twenty"*) test_for '$VAT -eq 20' ;;
*"Write a hidden test"*) test_for '$SHIPPING -gt 0' ;;
*"Write a second fix"*"VAT is twenty"*) say '{"reasoning": "Say why.", "edits": [{"file": "rates.rb", "old": "VAT=2", "new": "VAT=20 # percent"}]}' ;;
*"Write a second fix"*) say '{"reasoning": "Any charge.", "edits": [{"file": "rates.rb", "old": "SHIPPING=0", "new": "SHIPPING=4"}]}' ;;
*"===== Result of run"*) say 'Done.' ;;
*"You edit a git checkout"*"An empty list"*) run "sed -i 's|/ len(prices)|/ (len(prices) or 1)|' shop.py" ;;
*"You edit a git checkout"*"the dearest"*) run "sed -i 's|max(prices)|min(prices)|; s|return sum|return 1 + sum|' shop.py" ;;
*"You edit a git checkout"*"VAT is twenty"*) run "sed -i 's|VAT=2|VAT=20|' rates.rb" ;;
*"You edit a git checkout"*) run 'ls' ;;
*"Someone has reviewed"*) say '{"groups": [{"findings": [1], "reason": "The code shows it.", "confidence": 0.9}, {"findings": [2], "reason": "Taste.", "confidence": 0.1}]}' ;;
*"You are reviewing"*"def mean"*) say '{"findings": [{"file": "shop.py", "start_line": 6, "end_line": 6, "message": "An empty list divides by zero."}, {"file": "shop.py", "start_line": 7, "message": "Add a docstring."}]}' ;;
*"You are reviewing"*) say '{"findings": []}' ;;
*"You grade a code review"*) say "{\"function\": $grades, \"quality\": $grades, \"style\": $grades, \"documentation\": $grades}" ;;
*"You get one comment"*"divides by zero"*) say '{"same_issue": [1]}' ;;
*"You get one comment"*) say '{"same_issue": []}' ;;
*"You get one finding"*) say '{"category": "documentation", "valid": true}' ;;
*"You are writing instructions"*) say '{"instructions": ["Check each constant and extreme value."]}' ;;
*) exit 1 ;;
esac
