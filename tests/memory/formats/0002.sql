BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','12e763e0315cc8dc',1.79875141786251282688e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','12e7961033299963',1.79875141789380097387e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','12e7eeba4c5614e8',1.7987514179859983921e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','12e8012dfca724bb',1.79875141800885343548e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','12e8156d4d48470e',1.79875141802486205105e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','12e82314a50c46d7',1.79875141803379869458e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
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
	due FLOAT, carried_out FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('bc7feecea07101c6','12e7961033299963','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79875141790657091145e+09,4952351417.90657,NULL,1.79875141796903514858e+09);
INSERT INTO "approvals" VALUES('687600ffd36c2367','12e7eeba4c5614e8','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2026-12-31 21:10 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79875141799277925487e+09,4.95235141799277877802e+09,4.95235141799277877802e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79875141782471013071e+09,1.79875141798197603227e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.7987514180053038597e+09,1.7987514180053038597e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.7987514180214321613e+09,1.79875141803171563143e+09);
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
INSERT INTO "asks" VALUES('2f490b4b0f784d02','12e8012dfca724bb','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79875141801227927205e+09,4.95235141801356124882e+09);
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
INSERT INTO "audit" VALUES(1,1.7987514179099590778e+09,'bc7feecea07101c6','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79875141794398140911e+09,'bc7feecea07101c6','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79875141796859383579e+09,'bc7feecea07101c6','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79875141799362659456e+09,'687600ffd36c2367','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.79875141806337666516e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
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
INSERT INTO "checkpoints" VALUES(1,'12e763e0315cc8dc','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(2,'12e763e0315cc8dc','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":1}');
INSERT INTO "checkpoints" VALUES(3,'12e7961033299963','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'12e7961033299963','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'12e7961033299963','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(6,'12e7961033299963','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(7,'12e7961033299963','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(8,'12e7961033299963','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(9,'12e7961033299963','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":1}');
INSERT INTO "checkpoints" VALUES(10,'12e7961033299963','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(11,'12e7961033299963','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(12,'12e7961033299963','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(13,'12e7961033299963','/pay#1','node','{"changed":{"response":"Paid 3"},"to":[],"ms":7}');
INSERT INTO "checkpoints" VALUES(14,'12e7eeba4c5614e8','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(15,'12e7eeba4c5614e8','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(16,'12e7eeba4c5614e8','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(17,'12e7eeba4c5614e8','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(18,'12e8012dfca724bb','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'12e8012dfca724bb','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'12e8012dfca724bb','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(21,'12e8012dfca724bb','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(22,'12e8156d4d48470e','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(23,'12e8156d4d48470e','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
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
CREATE TABLE failures (
	part TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	is_outage BOOLEAN NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (part, subject)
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
INSERT INTO "handovers" VALUES('9b85972661252917','local:jam','local:cleo','local',1,'{"id":"9b85972661252917","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo"},"card_place":"local:jam","reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":10},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":11},{"text":"  Customer: I want to talk to a person","message_id":12}],"created":1798751418.0396538,"asked":0.0,"status":"taken","thread":"local:jam","owner":{"id":"local:sam","name":"sam"},"questions":[{"text":"Where is my quokkaberry jam?","message_id":10}],"answers":[{"text":"On its way.","message_id":13}],"forwarded":12,"silent_until":4952351418.061051,"due":4952351418.061051}',1.7987514180396537781e+09,4.95235141806105136873e+09);
CREATE TABLE hash_keys (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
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
INSERT INTO "inbox" VALUES(1,'local:12e738a9d216fc63','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875141782479119304e+09);
INSERT INTO "inbox" VALUES(2,'local:12e78a73ed092d4e','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875141788940548894e+09);
INSERT INTO "inbox" VALUES(3,'aa7068c539489fd3d37291e42fd6491b','local:presses','local:bc7feecea07101c6','press','{}','done','local:lead',0,NULL,1.79875141793239378927e+09);
INSERT INTO "inbox" VALUES(4,'resume:7980726e4637ca5f','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79875141795093393326e+09);
INSERT INTO "inbox" VALUES(5,'local:12e7e248d4714aa8','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875141798202228546e+09);
INSERT INTO "inbox" VALUES(6,'local:12e80ff52e91a9fd','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79875141800534653659e+09);
INSERT INTO "inbox" VALUES(7,'local:12e81fad8037dd7d','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79875141802147269247e+09);
INSERT INTO "inbox" VALUES(8,'local:12e821da2d06a9a0','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79875141803176116948e+09);
INSERT INTO "inbox" VALUES(9,'c43a1cac81a4461b6434d14dfeb9f982','local:presses','local:9b85972661252917','press','{}','done','local:sam',0,NULL,1.79875141805540061002e+09);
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
INSERT INTO "marks" VALUES('first_start:local',1.79875141780232191083e+09);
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
, author_id TEXT);
INSERT INTO "messages" VALUES(1,'local:main',1,'12e763e0315cc8dc','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79875141784877157213e+09,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'12e763e0315cc8dc','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79875141787334227559e+09,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'12e7961033299963','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79875141789173293108e+09,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'12e7961033299963','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.7987514179116470814e+09,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'12e7961033299963','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79875141797466588022e+09,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'12e7eeba4c5614e8','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79875141798422026641e+09,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'12e7eeba4c5614e8','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79875141799419927595e+09,NULL);
INSERT INTO "messages" VALUES(8,'local:shirts',6,'12e8012dfca724bb','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79875141800726842883e+09,NULL);
INSERT INTO "messages" VALUES(9,'local:shirts',6,'12e8012dfca724bb','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79875141801487874984e+09,NULL);
INSERT INTO "messages" VALUES(10,'local:jam',7,'12e8156d4d48470e','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79875141802324080468e+09,NULL);
INSERT INTO "messages" VALUES(11,'local:jam',7,'12e8156d4d48470e','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.7987514180276637077e+09,NULL);
INSERT INTO "messages" VALUES(12,'local:jam',8,'12e82314a50c46d7','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79875141803668785094e+09,NULL);
INSERT INTO "messages" VALUES(13,'local:jam',9,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79875141806114697455e+09,'local:sam');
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
	created FLOAT NOT NULL, run_id TEXT, 
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'12e77e19acffe7ae','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["12e77e19acffe7ae-0"]',NULL,'sent',1.79875141787153244019e+09,'12e763e0315cc8dc');
INSERT INTO "outbox" VALUES(2,'bc7feecea07101c6s','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"bc7feecea07101c6:withdraw"}]}',NULL,'["bc7feecea07101c6s-0"]',NULL,'sent',1.79875141791156721114e+09,'12e7961033299963');
INSERT INTO "outbox" VALUES(3,'bc7feecea07101c6','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-07 21:10 UTC","buttons":[{"label":"Approve","id":"bc7feecea07101c6:approve:0","style":"primary"},{"label":"Reject","id":"bc7feecea07101c6:reject:0","style":"danger"},{"label":"Edit","id":"bc7feecea07101c6:edit:0"}]}',NULL,'["bc7feecea07101c6-0"]',NULL,'sent',1.79875141791529440877e+09,'12e7961033299963');
INSERT INTO "outbox" VALUES(4,'12e7cd2790c256fe','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"bc7feecea07101c6"','[]',NULL,'sent',1.79875141794614696504e+09,'12e7961033299963');
INSERT INTO "outbox" VALUES(5,'12e7cc6d716fa738','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"bc7feecea07101c6s"','[]',NULL,'sent',1.79875141795080685609e+09,'12e7961033299963');
INSERT INTO "outbox" VALUES(6,'12e7e68f95459f80','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["12e7e68f95459f80-0"]',NULL,'sent',1.79875141797458815576e+09,'12e7961033299963');
INSERT INTO "outbox" VALUES(7,'687600ffd36c2367s','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"687600ffd36c2367:withdraw"}]}',NULL,'["687600ffd36c2367s-0"]',NULL,'sent',1.79875141799412584307e+09,'12e7eeba4c5614e8');
INSERT INTO "outbox" VALUES(8,'687600ffd36c2367','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2026-12-31 21:10 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-07 21:10 UTC","buttons":[{"label":"Approve","id":"687600ffd36c2367:approve:0","style":"primary"},{"label":"Reject","id":"687600ffd36c2367:reject:0","style":"danger"},{"label":"Edit","id":"687600ffd36c2367:edit:0"}]}',NULL,'["687600ffd36c2367-0"]',NULL,'sent',1.79875141799571180338e+09,'12e7eeba4c5614e8');
INSERT INTO "outbox" VALUES(9,'2f490b4b0f784d02','local:letters','local:shirts',6,'local:ben','post','{"text":"Which size?"}',NULL,'["2f490b4b0f784d02-0"]',NULL,'sent',1.79875141801481223113e+09,'12e8012dfca724bb');
INSERT INTO "outbox" VALUES(10,'12e811a0bfa4ab0c','local:letters','local:jam',7,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["12e811a0bfa4ab0c-0"]',NULL,'sent',1.7987514180275845527e+09,'12e8156d4d48470e');
INSERT INTO "outbox" VALUES(11,'9b85972661252917','local:letters','local:jam',8,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed","buttons":[{"label":"Claim","id":"9b85972661252917:claim"},{"label":"Reply to customer","id":"9b85972661252917:reply"},{"label":"Resolve","id":"9b85972661252917:resolve"}]}',NULL,'["9b85972661252917-0"]',NULL,'sent',1.7987514180442008972e+09,NULL);
INSERT INTO "outbox" VALUES(12,'12e833ff1f7917dd','local:letters','local:jam',8,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["12e833ff1f7917dd-0"]',NULL,'sent',1.79875141804957818991e+09,NULL);
INSERT INTO "outbox" VALUES(13,'12e83073df439bfa','local:letters','local:jam',9,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["12e83073df439bfa-0"]',NULL,'sent',1.79875141806080460554e+09,NULL);
INSERT INTO "outbox" VALUES(14,'12e84be75ec70433','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there","buttons":[{"label":"Reply to customer","id":"9b85972661252917:reply"},{"label":"Save as answer","id":"9b85972661252917:save"},{"label":"Hand back","id":"9b85972661252917:back"},{"label":"Resolve","id":"9b85972661252917:resolve"}]}','"9b85972661252917"','[]',NULL,'sent',1798751418.06322,NULL);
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
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('12e763e0315cc8dc',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"hello"}','done',NULL,'replied',4.86075878143310546875e-02,NULL,0,1.79875141784587073328e+09,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('12e7961033299963',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 3"}','done',NULL,'replied',3.00476551055908203125e-02,NULL,0,1.79875141789161133764e+09,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('12e7eeba4c5614e8',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',1.7411708831787109375e-02,NULL,0,1798751417.98403,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('12e8012dfca724bb',6,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',1.30922794342041015625e-02,NULL,0,1.79875141800714850428e+09,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('12e8156d4d48470e',7,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',6.2305927276611328125e-03,NULL,0,1.79875141802312517162e+09,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('12e82314a50c46d7',8,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.7987514180336318016e+09,NULL,NULL,NULL);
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
INSERT INTO "tallies" VALUES(20818,'replied',3);
INSERT INTO "tallies" VALUES(20818,'messages',6);
INSERT INTO "tallies" VALUES(20818,'timed',5);
INSERT INTO "tallies" VALUES(20818,'milliseconds',115);
INSERT INTO "tallies" VALUES(20818,'waiting',2);
INSERT INTO "tallies" VALUES(20818,'decisions',1);
INSERT INTO "tallies" VALUES(20818,'decision milliseconds',38);
INSERT INTO "tallies" VALUES(20818,'handed over',1);
INSERT INTO "tallies" VALUES(20818,'escalated',1);
CREATE TABLE tombstones (
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (kind, "key")
);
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
CREATE INDEX runs_to_erase ON runs (to_erase) WHERE to_erase IS NOT NULL;
CREATE INDEX runs_quoting ON runs (quoted_message) WHERE quoted_message IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',13);
INSERT INTO "sqlite_sequence" VALUES('outbox',14);
COMMIT;
