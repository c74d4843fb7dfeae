-- As format 0001 was released: `refund_flow` with one refund paid and one of 40 waiting.
BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL,
	user_id TEXT NOT NULL,
	run_id TEXT NOT NULL,
	created FLOAT NOT NULL,
	PRIMARY KEY (limit_name, user_id, run_id)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	question TEXT NOT NULL,
	answer TEXT NOT NULL,
	saved FLOAT NOT NULL
);
CREATE TABLE approvals (
	id TEXT NOT NULL,
	run_id TEXT NOT NULL,
	step TEXT NOT NULL,
	platform TEXT NOT NULL,
	asker_id TEXT NOT NULL,
	place TEXT NOT NULL,
	request JSON NOT NULL,
	review JSON NOT NULL,
	status TEXT NOT NULL,
	decided_by JSON,
	created FLOAT NOT NULL,
	expires FLOAT,
	due FLOAT,
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('9bce0a1ca1c3e03e','200c790474bcc5c5','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79870546244811153413e+09,4.95230546244811153412e+09,NULL);
INSERT INTO "approvals" VALUES('c2b95d4157c4d4ab','455922f804525441','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2026-12-31 08:24 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79870546251144647603e+09,4.95230546251144599896e+09,4.95230546251144599896e+09);
CREATE TABLE askers (
	place TEXT NOT NULL,
	user_id TEXT NOT NULL,
	since FLOAT NOT NULL,
	last_seen FLOAT NOT NULL,
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79870546238957571983e+09,1.79870546250380206106e+09);
CREATE TABLE asks (
	id TEXT NOT NULL,
	run_id TEXT NOT NULL,
	step TEXT NOT NULL,
	platform TEXT NOT NULL,
	conversation TEXT NOT NULL,
	asker_id TEXT NOT NULL,
	question JSON NOT NULL,
	status TEXT NOT NULL,
	created FLOAT NOT NULL,
	expires FLOAT,
	PRIMARY KEY (id)
);
CREATE TABLE audit (
	id INTEGER NOT NULL,
	time FLOAT NOT NULL,
	approval_id TEXT NOT NULL,
	asker_id TEXT NOT NULL,
	event TEXT NOT NULL,
	person_id TEXT NOT NULL,
	person_name TEXT NOT NULL,
	action TEXT NOT NULL,
	arguments JSON NOT NULL,
	detail TEXT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1.79870546245058655736e+09,'9bce0a1ca1c3e03e','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79870546247564768796e+09,'9bce0a1ca1c3e03e','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79870546249632978436e+09,'9bce0a1ca1c3e03e','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79870546251215553288e+09,'c2b95d4157c4d4ab','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
CREATE TABLE cached_answers (
	"key" TEXT NOT NULL,
	user_id TEXT NOT NULL,
	run_id TEXT NOT NULL,
	text TEXT NOT NULL,
	expires FLOAT NOT NULL,
	PRIMARY KEY ("key"),
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE checkpoints (
	id INTEGER NOT NULL,
	run_id TEXT NOT NULL,
	"key" TEXT NOT NULL,
	kind TEXT NOT NULL,
	value JSON,
	PRIMARY KEY (id),
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "checkpoints" VALUES(1,'021645a6bc6a9df7','/START','node','{}');
INSERT INTO "checkpoints" VALUES(2,'021645a6bc6a9df7','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'021645a6bc6a9df7','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":1}');
INSERT INTO "checkpoints" VALUES(4,'200c790474bcc5c5','/START','node','{}');
INSERT INTO "checkpoints" VALUES(5,'200c790474bcc5c5','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(6,'200c790474bcc5c5','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":1}');
INSERT INTO "checkpoints" VALUES(7,'200c790474bcc5c5','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(8,'200c790474bcc5c5','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(9,'200c790474bcc5c5','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(10,'200c790474bcc5c5','/review#1/approval#1!taken','attempt','null');
INSERT INTO "checkpoints" VALUES(11,'200c790474bcc5c5','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":1}');
INSERT INTO "checkpoints" VALUES(12,'200c790474bcc5c5','/pay#1!attempt1','attempt','null');
INSERT INTO "checkpoints" VALUES(13,'200c790474bcc5c5','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(14,'200c790474bcc5c5','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(15,'200c790474bcc5c5','/pay#1','node','{"changed":{"response":"Paid 3"},"to":[],"ms":5}');
INSERT INTO "checkpoints" VALUES(16,'455922f804525441','/START','node','{}');
INSERT INTO "checkpoints" VALUES(17,'455922f804525441','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(18,'455922f804525441','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'455922f804525441','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(20,'455922f804525441','/review#1!kind','attempt','"approval"');
CREATE TABLE documents (
	source TEXT NOT NULL,
	collection TEXT NOT NULL,
	title TEXT NOT NULL,
	link TEXT NOT NULL,
	stamp TEXT NOT NULL,
	digest TEXT NOT NULL,
	"indexed" FLOAT NOT NULL,
	PRIMARY KEY (source)
);
CREATE TABLE handovers (
	id TEXT NOT NULL,
	conversation TEXT NOT NULL,
	user_id TEXT NOT NULL,
	platform TEXT NOT NULL,
	is_open BOOLEAN NOT NULL,
	body JSON NOT NULL,
	created FLOAT NOT NULL,
	due FLOAT,
	PRIMARY KEY (id)
);
CREATE TABLE inbox (
	id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	queue TEXT NOT NULL,
	lane TEXT NOT NULL,
	kind TEXT NOT NULL,
	body JSON NOT NULL,
	status TEXT NOT NULL,
	user_id TEXT,
	attempts INTEGER NOT NULL,
	sent FLOAT,
	created FLOAT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE ("key")
);
INSERT INTO "inbox" VALUES(1,'local:49d5b9fe607e912e','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79870546239292097086e+09);
INSERT INTO "inbox" VALUES(2,'local:ae8109c380d29077','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79870546243705368037e+09);
INSERT INTO "inbox" VALUES(3,'16980c4aeb5b4b3bfdac3e215f7e8166','local:presses','local:9bce0a1ca1c3e03e','press','{}','done','local:lead',0,NULL,1.79870546246851706504e+09);
INSERT INTO "inbox" VALUES(4,'resume:19eff305cf1d507b','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79870546247872376442e+09);
INSERT INTO "inbox" VALUES(5,'local:c5f72912cad8b377','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79870546250389528276e+09);
CREATE TABLE logins (
	"key" TEXT NOT NULL,
	user_id TEXT NOT NULL,
	user JSON NOT NULL,
	expires FLOAT NOT NULL,
	PRIMARY KEY ("key")
);
CREATE TABLE marks (
	name TEXT NOT NULL,
	value FLOAT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('first_start:local',1.79870546237871170038e+09);
CREATE TABLE memories (
	message_id INTEGER NOT NULL,
	embedder TEXT NOT NULL,
	vector BLOB NOT NULL,
	PRIMARY KEY (message_id)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	conversation TEXT NOT NULL,
	turn INTEGER NOT NULL,
	run_id TEXT NOT NULL,
	user_id TEXT NOT NULL,
	role TEXT NOT NULL,
	text TEXT NOT NULL,
	call JSON,
	call_id TEXT,
	author TEXT NOT NULL,
	audience TEXT NOT NULL,
	external_id TEXT,
	created FLOAT NOT NULL
);
INSERT INTO "messages" VALUES(1,'local:main',1,'021645a6bc6a9df7','local:ana','user','hello','null',NULL,'ana','local:main',NULL,1.79870546241147804267e+09);
INSERT INTO "messages" VALUES(2,'local:main',1,'021645a6bc6a9df7','local:ana','assistant','echo: hello','null',NULL,'','local:main',NULL,1.79870546242682313913e+09);
INSERT INTO "messages" VALUES(3,'local:main',2,'200c790474bcc5c5','local:ana','user','refund 3','null',NULL,'ana','local:main',NULL,1.79870546243992400167e+09);
INSERT INTO "messages" VALUES(4,'local:main',2,'200c790474bcc5c5','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.','null',NULL,'','local:main',NULL,1.7987054624522428513e+09);
INSERT INTO "messages" VALUES(5,'local:main',4,'200c790474bcc5c5','local:ana','assistant','Paid 3','null',NULL,'','local:main',NULL,1.79870546249929308887e+09);
INSERT INTO "messages" VALUES(6,'local:main',5,'455922f804525441','local:ana','user','refund 40 é','null',NULL,'ana','local:main',NULL,1.79870546250597405438e+09);
INSERT INTO "messages" VALUES(7,'local:main',5,'455922f804525441','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.','null',NULL,'','local:main',NULL,1.79870546251253819467e+09);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	"key" TEXT NOT NULL,
	queue TEXT NOT NULL,
	lane TEXT NOT NULL,
	turn INTEGER,
	user_id TEXT,
	kind TEXT NOT NULL,
	body JSON NOT NULL,
	target JSON,
	posted JSON NOT NULL,
	problem TEXT,
	status TEXT NOT NULL,
	created FLOAT NOT NULL,
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'c8c5aa914c4e597e','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["c8c5aa914c4e597e-0"]',NULL,'sent',1.79870546242603492731e+09);
INSERT INTO "outbox" VALUES(2,'9bce0a1ca1c3e03es','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"9bce0a1ca1c3e03e:withdraw"}]}',NULL,'["9bce0a1ca1c3e03es-0"]',NULL,'sent',1.79870546245201897621e+09);
INSERT INTO "outbox" VALUES(3,'9bce0a1ca1c3e03e','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-07 08:24 UTC","buttons":[{"label":"Approve","id":"9bce0a1ca1c3e03e:approve:0","style":"primary"},{"label":"Reject","id":"9bce0a1ca1c3e03e:reject:0","style":"danger"},{"label":"Edit","id":"9bce0a1ca1c3e03e:edit:0"}]}',NULL,'["9bce0a1ca1c3e03e-0"]',NULL,'sent',1.79870546245439982412e+09);
INSERT INTO "outbox" VALUES(4,'4ad942021559e413','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"9bce0a1ca1c3e03e"','[]',NULL,'sent',1.79870546247614359856e+09);
INSERT INTO "outbox" VALUES(5,'381eb380fc18a36b','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"9bce0a1ca1c3e03es"','[]',NULL,'sent',1.79870546247849154471e+09);
INSERT INTO "outbox" VALUES(6,'32e89267bdfb5a57','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["32e89267bdfb5a57-0"]',NULL,'sent',1.7987054624991695881e+09);
INSERT INTO "outbox" VALUES(7,'c2b95d4157c4d4abs','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"c2b95d4157c4d4ab:withdraw"}]}',NULL,'["c2b95d4157c4d4abs-0"]',NULL,'sent',1.79870546251242280008e+09);
INSERT INTO "outbox" VALUES(8,'c2b95d4157c4d4ab','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2026-12-31 08:24 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-07 08:24 UTC","buttons":[{"label":"Approve","id":"c2b95d4157c4d4ab:approve:0","style":"primary"},{"label":"Reject","id":"c2b95d4157c4d4ab:reject:0","style":"danger"},{"label":"Edit","id":"c2b95d4157c4d4ab:edit:0"}]}',NULL,'["c2b95d4157c4d4ab-0"]',NULL,'sent',1.79870546251393556591e+09);
CREATE TABLE passages (
	id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	source TEXT NOT NULL,
	position INTEGER NOT NULL,
	page INTEGER,
	heading TEXT NOT NULL,
	text TEXT NOT NULL,
	embedder TEXT NOT NULL,
	vector BLOB NOT NULL,
	PRIMARY KEY (id),
	UNIQUE ("key")
);
CREATE TABLE resets (
	user_id TEXT NOT NULL,
	message_id INTEGER NOT NULL,
	PRIMARY KEY (user_id)
);
CREATE TABLE runs (
	id TEXT NOT NULL,
	turn INTEGER NOT NULL,
	conversation TEXT NOT NULL,
	place TEXT NOT NULL,
	link TEXT NOT NULL,
	audience TEXT,
	user_id TEXT NOT NULL,
	user JSON NOT NULL,
	state JSON NOT NULL,
	status TEXT NOT NULL,
	error TEXT,
	outcome TEXT,
	seconds FLOAT,
	is_helpful BOOLEAN,
	is_gap BOOLEAN,
	created FLOAT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('021645a6bc6a9df7',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"hello"}','done',NULL,'replied',3.40862274169921875e-02,NULL,0,1.7987054624094355106e+09);
INSERT INTO "runs" VALUES('200c790474bcc5c5',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 3"}','done',NULL,'replied',2.23705768585205078125e-02,NULL,0,1.79870546243977832796e+09);
INSERT INTO "runs" VALUES('455922f804525441',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',1.38187408447265625e-02,NULL,0,1.7987054625058369636e+09);
CREATE TABLE summaries (
	conversation TEXT NOT NULL,
	through_turn INTEGER NOT NULL,
	text TEXT NOT NULL,
	written FLOAT NOT NULL,
	PRIMARY KEY (conversation)
);
CREATE TABLE switches (
	kind TEXT NOT NULL,
	subject TEXT NOT NULL,
	text TEXT NOT NULL,
	expires FLOAT,
	PRIMARY KEY (kind, subject)
);
CREATE TABLE tallies (
	day INTEGER NOT NULL,
	name TEXT NOT NULL,
	amount INTEGER NOT NULL,
	PRIMARY KEY (day, name)
);
INSERT INTO "tallies" VALUES(20818,'replied',2);
INSERT INTO "tallies" VALUES(20818,'messages',3);
INSERT INTO "tallies" VALUES(20818,'timed',3);
INSERT INTO "tallies" VALUES(20818,'milliseconds',70);
INSERT INTO "tallies" VALUES(20818,'waiting',1);
INSERT INTO "tallies" VALUES(20818,'decisions',1);
INSERT INTO "tallies" VALUES(20818,'decision milliseconds',28);
CREATE TABLE usage (
	id INTEGER NOT NULL,
	turn INTEGER NOT NULL,
	run_id TEXT NOT NULL,
	model TEXT NOT NULL,
	input_tokens INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	created FLOAT NOT NULL,
	PRIMARY KEY (id)
);
CREATE INDEX approvals_asker ON approvals (asker_id, created);
CREATE INDEX approvals_asker_status ON approvals (asker_id, status);
CREATE INDEX approvals_due ON approvals (due);
CREATE INDEX approvals_run ON approvals (run_id);
CREATE INDEX approvals_status ON approvals (status, created);
CREATE INDEX askers_seen ON askers (last_seen);
CREATE INDEX asks_conversation ON asks (conversation, status);
CREATE INDEX asks_due ON asks (status, expires);
CREATE INDEX handovers_conversation ON handovers (conversation, is_open);
CREATE INDEX handovers_due ON handovers (due);
CREATE INDEX handovers_open ON handovers (is_open, created);
CREATE INDEX inbox_held ON inbox (id) WHERE status = 'held';
CREATE INDEX inbox_pending ON inbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX messages_outside ON messages (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id);
CREATE INDEX messages_turn ON messages (conversation, turn);
CREATE INDEX outbox_failed ON outbox ("key") WHERE status = 'failed';
CREATE INDEX outbox_lane ON outbox (lane, id);
CREATE INDEX outbox_pending ON outbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX outbox_turn ON outbox (turn);
CREATE INDEX passages_source ON passages (source, position);
CREATE INDEX runs_conversation ON runs (conversation, turn);
CREATE INDEX runs_gaps ON runs (created) WHERE is_gap IS 1;
CREATE INDEX runs_outcome ON runs (outcome, turn);
CREATE INDEX usage_run ON usage (run_id);
CREATE INDEX cached_answers_due ON cached_answers (expires);
CREATE INDEX cached_answers_run ON cached_answers (run_id);
CREATE INDEX checkpoints_run ON checkpoints (run_id);
CREATE TRIGGER audit_not_deleted BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_not_rewritten BEFORE UPDATE OF id, time, approval_id, event, action ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',7);
INSERT INTO "sqlite_sequence" VALUES('outbox',8);
COMMIT;
