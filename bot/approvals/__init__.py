"""The life of an approval. Each change is one transaction, so card, audit record and run always agree.

requests.py opens and settles one, presses.py takes what people press, editing.py the Edit form, and deadlines.py
reminders, escalation and expiry. policies.py says who decides, and cards.py what they see. gate.py is the check that
every way to an action passes. rechecking.py applies it again to an approval that has waited.
late_results.py follows an action that outlives its timeout, and restoring.py puts in doubt
what a backup held unfinished.
"""
