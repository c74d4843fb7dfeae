BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','a986b33cf84346e7',1.79876105769156408313e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','a986e58077982697',1.79876105772273945813e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','a98738b3c08511fe',1.79876105780090260509e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','a987415c09ce0574',1.79876105782183575623e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','a98759c4660792b4',1.79876105783884954452e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','a98765802d407217',1.79876105784652853009e+09);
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
INSERT INTO "approvals" VALUES('86306af9b3bd899d','a986e58077982697','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79876105773725819591e+09,4.95236105773725795737e+09,NULL,1.79876105778941750524e+09);
INSERT INTO "approvals" VALUES('dde32caea2cd44ea','a98738b3c08511fe','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2026-12-31 23:50 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79876105780698752403e+09,4.95236105780698776263e+09,4.95236105780698776263e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79876105764671802515e+09,1.79876105779711842544e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.79876105781846952437e+09,1.79876105781846952437e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79876105783527469629e+09,1.79876105784486484528e+09);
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
INSERT INTO "asks" VALUES('f9ddd8c7e66ae225','a987415c09ce0574','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79876105782521891586e+09,4.95236105782704925546e+09);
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
INSERT INTO "audit" VALUES(1,1.79876105774094486233e+09,'86306af9b3bd899d','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79876105776826477047e+09,'86306af9b3bd899d','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79876105778913831711e+09,'86306af9b3bd899d','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79876105780780220035e+09,'dde32caea2cd44ea','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.79876105787661933897e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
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
INSERT INTO "checkpoints" VALUES(1,'a986b33cf84346e7','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(2,'a986b33cf84346e7','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'a986e58077982697','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'a986e58077982697','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'a986e58077982697','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(6,'a986e58077982697','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(7,'a986e58077982697','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(8,'a986e58077982697','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(9,'a986e58077982697','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":1}');
INSERT INTO "checkpoints" VALUES(10,'a986e58077982697','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(11,'a986e58077982697','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(12,'a986e58077982697','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(13,'a986e58077982697','/pay#1','node','{"changed":{"response":"Paid 3"},"to":[],"ms":6}');
INSERT INTO "checkpoints" VALUES(14,'a98738b3c08511fe','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(15,'a98738b3c08511fe','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(16,'a98738b3c08511fe','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(17,'a98738b3c08511fe','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(18,'a987415c09ce0574','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'a987415c09ce0574','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'a987415c09ce0574','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(21,'a987415c09ce0574','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(22,'a98759c4660792b4','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(23,'a98759c4660792b4','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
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
INSERT INTO "handovers" VALUES('50b09875c9196909','local:jam','local:cleo','local',1,'{"id":"50b09875c9196909","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo"},"card_place":"local:jam","reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":10},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":11},{"text":"  Customer: I want to talk to a person","message_id":12}],"created":1798761057.852373,"asked":0.0,"status":"taken","thread":"local:jam","owner":{"id":"local:sam","name":"sam"},"questions":[{"text":"Where is my quokkaberry jam?","message_id":10}],"answers":[{"text":"On its way.","message_id":13}],"forwarded":12,"silent_until":4952361057.874147,"due":4952361057.874147}',1.79876105785237288474e+09,4.95236105787414741504e+09);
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
INSERT INTO "inbox" VALUES(1,'local:a9868c7464d6ce55','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79876105764701080323e+09);
INSERT INTO "inbox" VALUES(2,'local:a986d0f87679f795','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.7987610577184514999e+09);
INSERT INTO "inbox" VALUES(3,'3393fd400467cd3370225b11209c0999','local:presses','local:86306af9b3bd899d','press','{}','done','local:lead',0,NULL,1.79876105776025700571e+09);
INSERT INTO "inbox" VALUES(4,'resume:cb8b550b0c97364a','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79876105777276420593e+09);
INSERT INTO "inbox" VALUES(5,'local:a9872ea32f55e485','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79876105779716277122e+09);
INSERT INTO "inbox" VALUES(6,'local:a9874a7114ada51f','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79876105781851053236e+09);
INSERT INTO "inbox" VALUES(7,'local:a987542922cc5d58','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79876105783531212807e+09);
INSERT INTO "inbox" VALUES(8,'local:a9876a064c92dd7c','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79876105784490180009e+09);
INSERT INTO "inbox" VALUES(9,'e2a84c33a30f5c77b7c07fc8f8c8f94a','local:presses','local:50b09875c9196909','press','{}','done','local:sam',0,NULL,1.79876105786867523193e+09);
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
INSERT INTO "marks" VALUES('first_start:local',1.79876105762981510164e+09);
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
INSERT INTO "messages" VALUES(1,'local:main',1,'a986b33cf84346e7','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79876105767800927165e+09,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'a986b33cf84346e7','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79876105770269751555e+09,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'a986e58077982697','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79876105772070765493e+09,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'a986e58077982697','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79876105774303150178e+09,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'a986e58077982697','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79876105779272675512e+09,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'a98738b3c08511fe','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79876105779913973811e+09,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'a98738b3c08511fe','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79876105780847430227e+09,NULL);
INSERT INTO "messages" VALUES(8,'local:shirts',6,'a987415c09ce0574','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79876105782034254078e+09,NULL);
INSERT INTO "messages" VALUES(9,'local:shirts',6,'a987415c09ce0574','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79876105782846570013e+09,NULL);
INSERT INTO "messages" VALUES(10,'local:jam',7,'a98759c4660792b4','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79876105783726620681e+09,NULL);
INSERT INTO "messages" VALUES(11,'local:jam',7,'a98759c4660792b4','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.798761057841555357e+09,NULL);
INSERT INTO "messages" VALUES(12,'local:jam',8,'a98765802d407217','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79876105784913563724e+09,NULL);
INSERT INTO "messages" VALUES(13,'local:jam',9,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79876105787422561647e+09,'local:sam');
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
INSERT INTO "outbox" VALUES(1,'a986c8d9142dad69','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["a986c8d9142dad69-0"]',NULL,'sent',1.79876105770118474959e+09,'a986b33cf84346e7');
INSERT INTO "outbox" VALUES(2,'86306af9b3bd899ds','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"86306af9b3bd899d:withdraw"}]}',NULL,'["86306af9b3bd899ds-0"]',NULL,'sent',1.79876105774291491501e+09,'a986e58077982697');
INSERT INTO "outbox" VALUES(3,'86306af9b3bd899d','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-07 23:50 UTC","buttons":[{"label":"Approve","id":"86306af9b3bd899d:approve:0","style":"primary"},{"label":"Reject","id":"86306af9b3bd899d:reject:0","style":"danger"},{"label":"Edit","id":"86306af9b3bd899d:edit:0"}]}',NULL,'["86306af9b3bd899d-0"]',NULL,'sent',1.79876105774623322487e+09,'a986e58077982697');
INSERT INTO "outbox" VALUES(4,'a987187f02f7c2dd','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"86306af9b3bd899d"','[]',NULL,'sent',1.7987610577695660591e+09,'a986e58077982697');
INSERT INTO "outbox" VALUES(5,'a987193fca9b2e27','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"86306af9b3bd899ds"','[]',NULL,'sent',1.79876105777263736729e+09,'a986e58077982697');
INSERT INTO "outbox" VALUES(6,'a987259f4a624392','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["a987259f4a624392-0"]',NULL,'sent',1.79876105779267382624e+09,'a986e58077982697');
INSERT INTO "outbox" VALUES(7,'dde32caea2cd44eas','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"dde32caea2cd44ea:withdraw"}]}',NULL,'["dde32caea2cd44eas-0"]',NULL,'sent',1.79876105780840754512e+09,'a98738b3c08511fe');
INSERT INTO "outbox" VALUES(8,'dde32caea2cd44ea','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2026-12-31 23:50 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-07 23:50 UTC","buttons":[{"label":"Approve","id":"dde32caea2cd44ea:approve:0","style":"primary"},{"label":"Reject","id":"dde32caea2cd44ea:reject:0","style":"danger"},{"label":"Edit","id":"dde32caea2cd44ea:edit:0"}]}',NULL,'["dde32caea2cd44ea-0"]',NULL,'sent',1.7987610578099136353e+09,'a98738b3c08511fe');
INSERT INTO "outbox" VALUES(9,'f9ddd8c7e66ae225','local:letters','local:shirts',6,'local:ben','post','{"text":"Which size?"}',NULL,'["f9ddd8c7e66ae225-0"]',NULL,'sent',1.7987610578283963203e+09,'a987415c09ce0574');
INSERT INTO "outbox" VALUES(10,'a9875150afe31958','local:letters','local:jam',7,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["a9875150afe31958-0"]',NULL,'sent',1.79876105784148836129e+09,'a98759c4660792b4');
INSERT INTO "outbox" VALUES(11,'50b09875c9196909','local:letters','local:jam',8,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed","buttons":[{"label":"Claim","id":"50b09875c9196909:claim"},{"label":"Reply to customer","id":"50b09875c9196909:reply"},{"label":"Resolve","id":"50b09875c9196909:resolve"}]}',NULL,'["50b09875c9196909-0"]',NULL,'sent',1.79876105785738587376e+09,NULL);
INSERT INTO "outbox" VALUES(12,'a98771bd121caf08','local:letters','local:jam',8,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["a98771bd121caf08-0"]',NULL,'sent',1.79876105786254501337e+09,NULL);
INSERT INTO "outbox" VALUES(13,'a98774d9ca8ef692','local:letters','local:jam',9,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["a98774d9ca8ef692-0"]',NULL,'sent',1798761057.87382,NULL);
INSERT INTO "outbox" VALUES(14,'a98788f7ab2197ae','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there","buttons":[{"label":"Reply to customer","id":"50b09875c9196909:reply"},{"label":"Save as answer","id":"50b09875c9196909:save"},{"label":"Hand back","id":"50b09875c9196909:back"},{"label":"Resolve","id":"50b09875c9196909:resolve"}]}','"50b09875c9196909"','[]',NULL,'sent',1.79876105787646818155e+09,NULL);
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
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, is_muted BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('a986b33cf84346e7',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"hello"}','done',NULL,'replied',5.5747509002685546875e-02,NULL,0,1.79876105767478728291e+09,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('a986e58077982697',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 3"}','done',NULL,'replied',3.1321048736572265625e-02,NULL,0,1.79876105772056365007e+09,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('a98738b3c08511fe',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',1.58698558807373046875e-02,NULL,0,1.79876105779899621013e+09,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('a987415c09ce0574',6,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',1.32715702056884765625e-02,NULL,0,1.79876105782021903992e+09,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('a98759c4660792b4',7,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',6.2797069549560546875e-03,NULL,0,1798761057.83715,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('a98765802d407217',8,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.79876105784636449811e+09,NULL,NULL,NULL,NULL);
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
INSERT INTO "tallies" VALUES(20818,'milliseconds',122);
INSERT INTO "tallies" VALUES(20818,'waiting',2);
INSERT INTO "tallies" VALUES(20818,'decisions',1);
INSERT INTO "tallies" VALUES(20818,'decision milliseconds',31);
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
